meshwave_add_tests(fields native_loops_test.cpp random_test.cpp field_test.cpp transform_test.cpp)
target_link_libraries(fields_tests PRIVATE PkgConfig::FFTW)

if(MESHWAVE_HAS_CUDA)
  add_library(field_test_kernels OBJECT kernels.cu)
  target_include_directories(field_test_kernels PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  target_link_libraries(field_test_kernels PRIVATE meshwave)
  target_link_libraries(fields_tests PRIVATE field_test_kernels)
endif()

add_subdirectory(expression)
meshwave_add_tests(operations
  finite_difference_test.cpp spectra_test.cpp spectral_operations_test.cpp stencil_test.cpp)
if(MESHWAVE_HAS_CUDA)
  add_library(stencil_test_kernels OBJECT stencil_functions.cu)
  target_include_directories(stencil_test_kernels PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  target_link_libraries(stencil_test_kernels PRIVATE meshwave)
  target_link_libraries(operations_tests PRIVATE stencil_test_kernels)
endif()
# Under sanitizers, g++ takes over half an hour to optimise this file's flattened kernels.
set_source_files_properties(transform_test.cpp PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Debug>:-O0>)
