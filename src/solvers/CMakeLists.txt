target_sources(meshwave PRIVATE
  pde/compiled_problem.cpp pde/linear_part.cpp pde/model.cpp pde/pde_solver.cpp pde/phi.cpp
  pde/steppers.cpp)
target_sources(meshwave PRIVATE pde/integrate.cpp pde/semilinear_solver.cpp pde/symbol_table.cpp)
if(MESHWAVE_HAS_CUDA)
  target_sources(meshwave PRIVATE pde/semilinear_kernels.cu)
endif()
add_subdirectory(scft)
