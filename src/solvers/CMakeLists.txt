target_sources(meshwave PRIVATE
  pde/fluxes.cpp
  pde/compiled_problem.cpp pde/coupled_phi.cpp pde/integrate.cpp pde/linear_part.cpp pde/model.cpp
  pde/pde_solver.cpp pde/phi.cpp pde/projection.cpp pde/semilinear_solver.cpp pde/spectra.cpp
  pde/step_control.cpp pde/steppers.cpp pde/stiff_split.cpp pde/symbol_table.cpp pde/unknowns.cpp
  pde/explain.cpp pde/loaded_problem.cpp
  pde/error_scale.cpp pde/forcing.cpp pde/integrator.cpp pde/interval.cpp pde/prescribed.cpp
  pde/step_splitter.cpp pde/stepping.cpp pde/stop_pace.cpp pde/condition.cpp pde/tangent.cpp pde/line_spectrum.cpp
  pde/profiles.cpp)
if(MESHWAVE_HAS_CUDA)
  target_sources(meshwave PRIVATE pde/semilinear_kernels.cu)
endif()
add_subdirectory(scft)
