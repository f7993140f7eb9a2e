meshwave_add_tests(cli cli_test.cpp launch_commands_test.cpp)
target_link_libraries(cli_tests PRIVATE nlohmann_json::nlohmann_json)
add_dependencies(cli_tests meshwave_cli)
