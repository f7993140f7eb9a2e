meshwave_add_tests(scft
  boundary_search_test.cpp chains_test.cpp crystal_test.cpp iteration_test.cpp parts_test.cpp)
