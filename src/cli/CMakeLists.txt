file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(meshwave_cli ${sources})
set_target_properties(meshwave_cli PROPERTIES
  OUTPUT_NAME meshwave
  UNITY_BUILD ON
  UNITY_BUILD_BATCH_SIZE 0
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_link_libraries(meshwave_cli PRIVATE
  meshwave fmt::fmt CLI11::CLI11 nlohmann_json::nlohmann_json)
if(MESHWAVE_HAS_MPI)
  target_link_libraries(meshwave_cli PRIVATE MPI::MPI_CXX)
endif()
# Nothing here is hot, and optimising CLI11 and JSON would triple the time to compile them.
target_compile_options(meshwave_cli PRIVATE -O0)

# The program carries the example inputs inside it.
file(GLOB example_files CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/examples/*.toml)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${example_files})
set(examples "")
foreach(file IN LISTS example_files)
  get_filename_component(name ${file} NAME_WE)
  file(READ ${file} text)
  string(APPEND examples "{\"${name}\", R\"toml(${text})toml\"},\n")
endforeach()
file(CONFIGURE OUTPUT examples.inc CONTENT "@examples@" @ONLY)
target_include_directories(meshwave_cli PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
