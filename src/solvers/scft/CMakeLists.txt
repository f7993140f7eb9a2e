target_sources(meshwave PRIVATE
  group_names.cpp problem.cpp shortest_wave.cpp space_group.cpp unit_cell.cpp)
target_include_directories(meshwave SYSTEM PRIVATE ${SPGLIB_INCLUDE_DIR})
target_link_libraries(meshwave PRIVATE Eigen3::Eigen ${SPGLIB_LIBRARY})
