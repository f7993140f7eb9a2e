meshwave_add_tests(io input_test.cpp output_test.cpp)
target_sources(io_tests PRIVATE field_file_test.cpp scft_input_test.cpp schema_test.cpp)
target_link_libraries(io_tests PRIVATE hdf5::hdf5 hdf5::hdf5_hl)

add_executable(key_reference key_reference.cpp)
target_link_libraries(key_reference PRIVATE meshwave fmt::fmt)
target_compile_options(key_reference PRIVATE -O0)
add_test(NAME Docs.TablesOfKeysFollowTheSchema COMMAND key_reference ${PROJECT_SOURCE_DIR}/docs)
add_custom_target(update_key_reference COMMAND key_reference ${PROJECT_SOURCE_DIR}/docs --write
                  VERBATIM)
