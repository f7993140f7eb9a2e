target_sources(meshwave PRIVATE
  basis.cpp basis_file.cpp command_file.cpp field_file.cpp field_store.cpp mixture_reader.cpp
  parameter_reader.cpp parameter_tree.cpp parameter_writer.cpp reshape.cpp result_files.cpp
  spectrum.cpp symmetry_files.cpp text_writer.cpp tokens.cpp)
