target_sources(meshwave PRIVATE
  group_names.cpp memory_needs.cpp problem.cpp shortest_wave.cpp space_group.cpp unit_cell.cpp)
target_sources(meshwave PRIVATE
  anderson_mixer.cpp chain_graph.cpp chain_propagator.cpp environment.cpp fixed_point_map.cpp
  ideal_chains.cpp iteration.cpp linear_response.cpp mismatch.cpp orbits.cpp preconditioner.cpp
  propagators.cpp scft_solver.cpp sweep.cpp sweep_walk.cpp symmetric_mesh.cpp system.cpp)
if(MESHWAVE_HAS_CUDA)
  target_sources(meshwave PRIVATE kernels.cu)
endif()
target_sources(meshwave PRIVATE grids.cpp orbit_links.cpp primitive_mesh.cpp reduced_mesh.cpp)
target_sources(meshwave PRIVATE
  domains.cpp host_spectrum.cpp mixed_state.cpp phases.cpp shells.cpp starting_fields.cpp
  boundary_search.cpp structure.cpp)
target_include_directories(meshwave SYSTEM PRIVATE ${SPGLIB_INCLUDE_DIR})
target_link_libraries(meshwave PRIVATE Eigen3::Eigen ${SPGLIB_LIBRARY})
