find_package(benchmark REQUIRED)
find_library(FFTW_OMP_LIBRARY fftw3_omp HINTS ${FFTW_LIBRARY_DIRS} REQUIRED)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/benchmarks)

add_executable(bench_steps hand_written.cpp steps.cpp workloads.cpp)
target_link_libraries(bench_steps PRIVATE
  meshwave fmt::fmt OpenMP::OpenMP_CXX ${FFTW_OMP_LIBRARY} PkgConfig::FFTW)
# The peer is built for this very processor, which meshwave is not.
set_source_files_properties(hand_written.cpp PROPERTIES
  COMPILE_OPTIONS "-O3;-march=native;-fno-math-errno;-fno-trapping-math")

add_executable(bench_planning planning.cpp)
target_link_libraries(bench_planning PRIVATE meshwave benchmark::benchmark)
