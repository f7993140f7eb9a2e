target_sources(meshwave PRIVATE
  averaging.cpp axes.cpp canvas.cpp colour_map.cpp font.cpp font_data.cpp line_plot.cpp
  map_plot.cpp map_raster.cpp picture_names.cpp pictures.cpp png_file.cpp scale.cpp section.cpp
  table.cpp)
# Only these files see the two libraries' headers.
target_link_libraries(meshwave PRIVATE ${PNG_LIBRARIES} ${FREETYPE_LIBRARIES})
set(headers ${PNG_INCLUDE_DIRS} ${FREETYPE_INCLUDE_DIRS})
list(REMOVE_ITEM headers ${CMAKE_CXX_IMPLICIT_INCLUDE_DIRECTORIES})
set_source_files_properties(font.cpp png_file.cpp TARGET_DIRECTORY meshwave PROPERTIES
  INCLUDE_DIRECTORIES "${headers}")
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/include/meshwave_font_file.hpp
     CONTENT "#define MESHWAVE_FONT_FILE \"@MESHWAVE_FONT@\"\n" @ONLY)
