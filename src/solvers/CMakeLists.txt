target_sources(meshwave PRIVATE
  pde/compiled_problem.cpp pde/linear_part.cpp pde/model.cpp pde/pde_solver.cpp pde/phi.cpp
  pde/steppers.cpp)
add_subdirectory(scft)
