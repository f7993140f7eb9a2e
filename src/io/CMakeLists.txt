target_sources(meshwave PRIVATE
  conversions.cpp diagnostics_file.cpp document.cpp field_file.cpp
  quiet_driver.cpp hdf5_file.cpp hdf5_reader.cpp input.cpp
  input_keys.cpp output_folder.cpp override.cpp pending_file.cpp scft_comparison.cpp scft_shape.cpp scft_input.cpp scft_keys.cpp
  scft_mixture.cpp scft_result.cpp scft_start.cpp scft_sweep.cpp snapshot.cpp text.cpp
  toml_parser.cpp value.cpp)
target_sources(meshwave PRIVATE boundary_input.cpp equation_input.cpp stored_start.cpp)
target_sources(meshwave PRIVATE axis_fit.cpp interpolation.cpp stored_axes.cpp stored_grid.cpp)
target_sources(meshwave PRIVATE
  checkpoint.cpp checkpoint_input.cpp folder_lock.cpp input_changes.cpp seal.cpp
  shared_dataset.cpp)
target_link_libraries(meshwave PRIVATE ZLIB::ZLIB)
target_include_directories(meshwave SYSTEM PRIVATE ${TOML_INCLUDE_DIR})
target_link_libraries(meshwave PRIVATE hdf5::hdf5 hdf5::hdf5_hl)
target_sources(meshwave PRIVATE xdmf.cpp xdmf_aids.cpp xdmf_layout.cpp)
target_sources(meshwave PRIVATE file_ledger.cpp input_record.cpp unlisted_files.cpp)
add_subdirectory(picture)
add_subdirectory(pscf)
