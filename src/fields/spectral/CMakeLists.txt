target_sources(meshwave PRIVATE
  convolution.cpp derivatives.cpp part_transform.cpp poisson.cpp shells.cpp wave_table.cpp)
if(MESHWAVE_HAS_CUDA)
  target_sources(meshwave PRIVATE kernels.cu)
endif()
