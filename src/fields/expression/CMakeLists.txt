target_sources(meshwave PRIVATE interpreter.cpp operands.cpp program.cpp slices.cpp tally.cpp)

if(MESHWAVE_HAS_CUDA)
  target_sources(meshwave PRIVATE kernels.cu)
endif()
