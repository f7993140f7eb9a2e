meshwave_add_tests(launch occupancy_test.cpp plan_property_test.cpp planner_test.cpp)

if(MESHWAVE_HAS_CUDA)
  # For cuda_occupancy.h, which needs no library and no GPU.
  target_include_directories(launch_tests SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
  # Compiled and never run.
  add_library(launch_own_kernel OBJECT own_kernel.cu)
  target_link_libraries(launch_own_kernel PRIVATE meshwave)
endif()
