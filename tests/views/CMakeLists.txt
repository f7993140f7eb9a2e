meshwave_add_tests(views picture_test.cpp views_test.cpp)
target_link_libraries(views_tests PRIVATE PNG::PNG hdf5::hdf5 hdf5::hdf5_hl)

# Debian's packages of h5py are for its own Python, which need not be the first on the PATH.
find_program(MESHWAVE_TEST_PYTHON python3 HINTS $ENV{CONDA_PREFIX}/bin /usr/bin)
if(MESHWAVE_TEST_PYTHON)
  add_test(NAME Readers.H5pyFindsEachValueAtItsCoordinates
           COMMAND ${MESHWAVE_TEST_PYTHON} -B ${CMAKE_CURRENT_SOURCE_DIR}/read_back.py
                   $<TARGET_FILE:meshwave_cli> h5py)
  add_test(NAME Readers.XarrayOpensRunNc
           COMMAND ${MESHWAVE_TEST_PYTHON} -B ${CMAKE_CURRENT_SOURCE_DIR}/open_by_xarray.py
                   $<TARGET_FILE:meshwave_cli>)
  set_tests_properties(Readers.H5pyFindsEachValueAtItsCoordinates Readers.XarrayOpensRunNc
                       PROPERTIES SKIP_RETURN_CODE 77)
endif()
