meshwave_add_tests(io input_test.cpp output_test.cpp)
target_sources(io_tests PRIVATE field_file_test.cpp scft_input_test.cpp)
target_link_libraries(io_tests PRIVATE hdf5::hdf5 hdf5::hdf5_hl)
