meshwave_add_tests(cli cli_test.cpp comparison_test.cpp launch_commands_test.cpp)
target_sources(cli_tests PRIVATE examples_test.cpp interruption_test.cpp scft_command_test.cpp)
target_sources(cli_tests PRIVATE studies_test.cpp)
target_link_libraries(cli_tests PRIVATE hdf5::hdf5 hdf5::hdf5_hl)
target_link_libraries(cli_tests PRIVATE nlohmann_json::nlohmann_json)
add_dependencies(cli_tests meshwave_cli)

meshwave_add_tests(inputs limits_test.cpp saved_forms_test.cpp)
target_link_libraries(inputs_tests PRIVATE nlohmann_json::nlohmann_json)
add_dependencies(inputs_tests meshwave_cli)

# The toolkit's stub stands in for a driver that is there but cannot be used.
if(MESHWAVE_HAS_CUDA AND CUDA_cuda_driver_LIBRARY MATCHES "/stubs/")
  set(stubs ${CMAKE_CURRENT_BINARY_DIR}/stubs)
  file(MAKE_DIRECTORY ${stubs})
  file(CREATE_LINK ${CUDA_cuda_driver_LIBRARY} ${stubs}/libcuda.so.1 SYMBOLIC)
  add_test(NAME Devices.AStubDriverIsNamedAndAutoTakesTheCpu COMMAND meshwave_cli devices)
  set_tests_properties(Devices.AStubDriverIsNamedAndAutoTakesTheCpu PROPERTIES
    ENVIRONMENT_MODIFICATION LD_LIBRARY_PATH=path_list_prepend:${stubs}
    PASS_REGULAR_EXPRESSION "toolkit's stub.*auto takes cpu")
endif()
