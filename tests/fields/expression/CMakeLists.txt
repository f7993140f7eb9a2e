meshwave_add_tests(expression
  arithmetic_test.cpp functions_test.cpp reductions_test.cpp slices_test.cpp table_test.cpp)
target_link_libraries(expression_tests PRIVATE Eigen3::Eigen)

if(MESHWAVE_HAS_CUDA)
  # The same objects make two programs, which differ only in the order in which they are linked.
  add_library(by_host_compiler OBJECT by_host_compiler.cpp)
  add_library(by_nvcc OBJECT by_nvcc.cu)
  add_library(link_order_test OBJECT link_order_test.cpp)
  foreach(objects by_host_compiler by_nvcc link_order_test)
    target_include_directories(${objects} PRIVATE ${PROJECT_SOURCE_DIR}/tests)
    target_link_libraries(${objects} PRIVATE meshwave GTest::gtest)
    # Nothing is inlined, so every function is the linker's to choose.
    target_compile_options(${objects} PRIVATE $<IF:$<COMPILE_LANGUAGE:CUDA>,-Xcompiler=-fno-inline,-O0>)
  endforeach()

  function(add_link_order_test name first second)
    add_executable(${name}_tests
      $<TARGET_OBJECTS:${first}> $<TARGET_OBJECTS:${second}> $<TARGET_OBJECTS:link_order_test>)
    set_target_properties(${name}_tests PROPERTIES
      RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
    target_link_libraries(${name}_tests PRIVATE meshwave CUDA::cudart GTest::gtest_main)
    gtest_discover_tests(${name}_tests TEST_PREFIX ${name}. DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES)
  endfunction()
  add_link_order_test(host_first by_host_compiler by_nvcc)
  add_link_order_test(nvcc_first by_nvcc by_host_compiler)
endif()
