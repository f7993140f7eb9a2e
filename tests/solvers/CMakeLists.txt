meshwave_add_tests(solvers formula_test.cpp pde_solver_test.cpp spectrum_test.cpp)
if(MESHWAVE_HAS_CUDA)
  target_link_libraries(solvers_tests PRIVATE field_test_kernels)
endif()
meshwave_add_tests(equations
  advection_test.cpp automatic_test.cpp error_control_test.cpp noise_test.cpp parameters_test.cpp
  systems_test.cpp walls_test.cpp)
meshwave_add_tests(phases phases_test.cpp starting_fields_test.cpp)
meshwave_add_tests(semilinear integrate_test.cpp schemes_test.cpp semilinear_solver_test.cpp)
meshwave_add_tests(work_bounds work_bounds_test.cpp)
meshwave_add_tests(meaning meaning_test.cpp)
