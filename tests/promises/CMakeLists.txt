meshwave_add_tests(promises command_line_test.cpp kernel_protocol_test.cpp)
target_link_libraries(promises_tests PRIVATE nlohmann_json::nlohmann_json)
add_dependencies(promises_tests meshwave_cli)

if(MESHWAVE_TEST_PYTHON)
  add_test(NAME Docs.EachPublicNameHasAComment
           COMMAND ${MESHWAVE_TEST_PYTHON} -B ${CMAKE_CURRENT_SOURCE_DIR}/api_comments.py)
  set_tests_properties(Docs.EachPublicNameHasAComment PROPERTIES SKIP_RETURN_CODE 77)
endif()
