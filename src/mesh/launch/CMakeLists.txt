target_sources(meshwave PRIVATE
  block_choice.cpp cpu_planner.cpp device_description.cpp launch_limits.cpp launch_options.cpp
  launch_plan.cpp occupancy.cpp planner.cpp tile_search.cpp)
