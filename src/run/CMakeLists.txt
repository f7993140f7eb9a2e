target_sources(meshwave PRIVATE run.cpp schedule.cpp setup.cpp)
