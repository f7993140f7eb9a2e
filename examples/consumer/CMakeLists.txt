# A project of your own that uses meshwave. It needs no compiler but g++. Either
#   cmake -S . -B build -DCMAKE_PREFIX_PATH=/where/meshwave/is/installed
#   cmake -S . -B build -DMESHWAVE_GIT_URL=<its repository> -DCMAKE_BUILD_TYPE=Release
cmake_minimum_required(VERSION 3.22)
project(consumer LANGUAGES CXX)

set(MESHWAVE_GIT_URL "" CACHE STRING "Build meshwave from this repository")
set(MESHWAVE_GIT_TAG main CACHE STRING "Its branch, tag or commit")

if(MESHWAVE_GIT_URL)
  include(FetchContent)
  FetchContent_Declare(meshwave GIT_REPOSITORY ${MESHWAVE_GIT_URL} GIT_TAG ${MESHWAVE_GIT_TAG})
  FetchContent_MakeAvailable(meshwave)
else()
  find_package(meshwave 0.1 REQUIRED)
endif()

add_executable(consumer main.cpp)
target_link_libraries(consumer PRIVATE meshwave::meshwave)
