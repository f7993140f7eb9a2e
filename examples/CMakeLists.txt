set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/examples)

# Each takes a device, and fails unless its answer is right. A .cu file has kernels of its own, so
# it needs nvcc to run on a GPU, and is plain C++ otherwise.
foreach(source first_field.cpp custom_kernel.cu shared_stencil.cu diblock.cu soliton.cpp
    checkpoint.cpp)
  get_filename_component(example ${source} NAME_WE)
  if(NOT MESHWAVE_HAS_CUDA)
    set_source_files_properties(${source} PROPERTIES LANGUAGE CXX)
  endif()
  add_executable(${example} ${source})
  target_link_libraries(${example} PRIVATE meshwave::meshwave)
  foreach(device cpu check)
    add_test(NAME Examples.${example}/${device} COMMAND ${example} ${device})
  endforeach()
endforeach()

if(MESHWAVE_HAS_CUDA)
  add_executable(own_kernels own_kernels.cu)
  target_link_libraries(own_kernels PRIVATE meshwave::meshwave)
  target_compile_options(own_kernels PRIVATE --extended-lambda)
  add_test(NAME Examples.own_kernels/cuda COMMAND own_kernels)
  set_tests_properties(Examples.own_kernels/cuda PROPERTIES SKIP_RETURN_CODE 77)
endif()

if(MESHWAVE_HAS_MPI)
  add_executable(on_ranks on_ranks.cpp)
  target_link_libraries(on_ranks PRIVATE meshwave::meshwave MPI::MPI_CXX)
  meshwave_add_mpi_run(Examples.on_ranks 3 on_ranks cpu)
endif()
