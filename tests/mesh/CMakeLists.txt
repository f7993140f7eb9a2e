meshwave_add_tests(mesh check_test.cpp executor_test.cpp tuning_test.cpp)
if(MESHWAVE_HAS_CUDA)
  target_sources(mesh_tests PRIVATE kernels.cu)
endif()
