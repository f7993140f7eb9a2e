target_sources(meshwave PRIVATE box.cpp suggestion.cpp)
add_subdirectory(launch)
