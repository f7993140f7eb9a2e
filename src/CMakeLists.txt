# Headers sit beside their sources, and are included as <meshwave/...> through this link.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/include)
file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR} ${PROJECT_BINARY_DIR}/include/meshwave SYMBOLIC)

add_library(meshwave SHARED)
add_library(meshwave::meshwave ALIAS meshwave)
set_target_properties(meshwave PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}
  VISIBILITY_INLINES_HIDDEN ON)
target_compile_features(meshwave PUBLIC cxx_std_20)
target_include_directories(meshwave PUBLIC ${PROJECT_BINARY_DIR}/include)
target_compile_definitions(meshwave PUBLIC
  MESHWAVE_HAS_CUDA=$<BOOL:${MESHWAVE_HAS_CUDA}>
  MESHWAVE_VERSION="${PROJECT_VERSION}")
# Neither flag changes a result. Without them, loops with sqrt or a choice are not vectorised.
target_compile_options(meshwave PRIVATE
  "$<$<COMPILE_LANGUAGE:CXX>:-fno-math-errno;-fno-trapping-math>")
target_link_libraries(meshwave PRIVATE fmt::fmt)
# A built-in kernel that nvcc was not given is then a link error, with or without a GPU.
target_link_options(meshwave PRIVATE LINKER:--no-undefined)

foreach(layer mesh fields solvers io run cli)
  add_subdirectory(${layer})
endforeach()
