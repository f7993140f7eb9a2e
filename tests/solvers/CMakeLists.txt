meshwave_add_tests(solvers formula_test.cpp pde_solver_test.cpp spectrum_test.cpp)
if(MESHWAVE_HAS_CUDA)
  target_link_libraries(solvers_tests PRIVATE field_test_kernels)
endif()
