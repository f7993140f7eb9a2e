meshwave_add_tests(fields field_test.cpp finite_difference_test.cpp transform_test.cpp)
target_link_libraries(fields_tests PRIVATE PkgConfig::FFTW)

if(MESHWAVE_HAS_CUDA)
  add_library(field_test_kernels OBJECT kernels.cu)
  target_include_directories(field_test_kernels PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  target_link_libraries(field_test_kernels PRIVATE meshwave)
  target_link_libraries(fields_tests PRIVATE field_test_kernels)
endif()

add_subdirectory(expression)
