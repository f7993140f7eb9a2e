# cmake -DSOURCES=src -P check_layers.cmake
# Fails, naming each line, if a layer includes a header of a layer above it.
cmake_minimum_required(VERSION 3.22)
set(layers mesh fields solvers io run cli)

file(GLOB_RECURSE files RELATIVE ${SOURCES} ${SOURCES}/*.?pp ${SOURCES}/*.cu ${SOURCES}/*.cuh)
if(NOT files)
  message(FATAL_ERROR "There are no sources in \"${SOURCES}\".")
endif()

foreach(file IN LISTS files)
  # A header directly in src/ gathers the layers for users, and belongs to none.
  if(NOT file MATCHES "^([^/]+)/")
    continue()
  endif()
  list(FIND layers ${CMAKE_MATCH_1} own_height)
  if(own_height EQUAL -1)
    message(SEND_ERROR "${file} is in no layer")
    continue()
  endif()

  file(STRINGS ${SOURCES}/${file} includes REGEX "^[ \t]*#[ \t]*include")
  foreach(line IN LISTS includes)
    if(line MATCHES "[<\"](meshwave/|(\\.\\./)+)([a-z_]+)/")
      list(FIND layers ${CMAKE_MATCH_3} height)
      if(height GREATER own_height)
        message(SEND_ERROR "${file} reaches up: ${line}")
      endif()
    endif()
  endforeach()
endforeach()
