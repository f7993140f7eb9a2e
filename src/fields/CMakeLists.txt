target_sources(meshwave PRIVATE field.cpp)
