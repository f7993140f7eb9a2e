target_sources(meshwave PRIVATE
  bookkeeper.cpp field_saver.cpp formula_search.cpp host_state.cpp resolution_watch.cpp run.cpp
  evolution.cpp finer_mesh.cpp shape_search.cpp
  schedule.cpp setup.cpp verdict.cpp verify.cpp views.cpp
  folder_plan.cpp scft_run.cpp scft_setup.cpp scft_tables.cpp scft_views.cpp
  scft_course.cpp scft_errors.cpp scft_search.cpp scft_trials.cpp scft_verify.cpp
  phase_run.cpp phase_solver.cpp phase_study.cpp phase_views.cpp
  pscf_interpreter.cpp pscf_output.cpp pscf_run.cpp pscf_system.cpp pscf_tools.cpp)
