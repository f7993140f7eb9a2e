find_package(benchmark REQUIRED)
find_library(FFTW_OMP_LIBRARY fftw3_omp HINTS ${FFTW_LIBRARY_DIRS} REQUIRED)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/benchmarks)

add_library(bench_workloads STATIC hand_written.cpp workloads.cpp)
target_link_libraries(bench_workloads PUBLIC
  meshwave fmt::fmt OpenMP::OpenMP_CXX ${FFTW_OMP_LIBRARY} PkgConfig::FFTW)
# The peers are built for this very processor, which meshwave is not.
set_source_files_properties(hand_written.cpp hand_written_mpi.cpp field_loops.cpp PROPERTIES
  COMPILE_OPTIONS "-O3;-march=native;-fno-math-errno;-fno-trapping-math")

add_executable(bench_steps steps.cpp)
target_link_libraries(bench_steps PRIVATE bench_workloads)

add_executable(bench_turns turns.cpp)
target_link_libraries(bench_turns PRIVATE bench_workloads)

add_executable(bench_race race.cpp)
target_link_libraries(bench_race PRIVATE bench_workloads ${CMAKE_DL_LIBS})

add_executable(bench_planning planning.cpp)
target_link_libraries(bench_planning PRIVATE meshwave benchmark::benchmark)

add_executable(bench_fields fields.cpp field_loops.cpp)
target_link_libraries(bench_fields PRIVATE meshwave fmt::fmt OpenMP::OpenMP_CXX Eigen3::Eigen)
# Expressions are compiled into the user's own file, so this one gets a user's usual flags.
set_source_files_properties(fields.cpp PROPERTIES COMPILE_OPTIONS -O2)
add_test(NAME AgreesWithHandWritten.Fields COMMAND bench_fields 35 2 0)

add_executable(bench_poisson poisson.cpp)
target_link_libraries(bench_poisson PRIVATE meshwave fmt::fmt)
target_compile_options(bench_poisson PRIVATE -O1)
add_test(NAME Benchmarks.PoissonIsSolvedRightly COMMAND bench_poisson 1 1 12 10 9)

add_subdirectory(gpu)

add_custom_target(bench_programs)
add_dependencies(bench_programs
  bench_steps bench_turns bench_race bench_planning bench_fields bench_poisson meshwave_cli)

find_library(FFTW_MPI_LIBRARY fftw3_mpi HINTS ${FFTW_LIBRARY_DIRS})
if(MESHWAVE_HAS_MPI AND FFTW_MPI_LIBRARY)
  add_executable(bench_ranks ranks.cpp hand_written_mpi.cpp)
  target_link_libraries(bench_ranks PRIVATE ${FFTW_MPI_LIBRARY} bench_workloads MPI::MPI_CXX)
  add_dependencies(bench_programs bench_ranks)
  meshwave_add_mpi_run(AgreesWithHandWritten.OnRanks 2 bench_ranks 16x12x10 1)
endif()

# bench_steps fails if the answers differ. Unequal sides would show axes that are mixed up.
function(add_agreement_test name workload points)
  add_test(NAME AgreesWithHandWritten.${name}
           COMMAND bench_steps --rounds 1 ${workload} ${points} 1 meshwave single fftw)
endfunction()
add_agreement_test(CahnHilliard cahn_hilliard 16x12x10)
add_agreement_test(TaylorGreen taylor_green 16x12x10)
add_agreement_test(GrossPitaevskii gross_pitaevskii 32x24)

# The race fails unless meshwave and the hand-written programs reach the same answers.
find_program(MESHWAVE_TEST_PYTHON python3 HINTS $ENV{CONDA_PREFIX}/bin /usr/bin)
if(MESHWAVE_TEST_PYTHON)
  add_test(NAME AgreesWithHandWritten.InTheRace
           COMMAND ${MESHWAVE_TEST_PYTHON} -B ${CMAKE_CURRENT_SOURCE_DIR}/report/main.py
                   --build ${PROJECT_BINARY_DIR} --quick race)
  set_tests_properties(AgreesWithHandWritten.InTheRace PROPERTIES
    SKIP_REGULAR_EXPRESSION "No module named .(numpy|h5py)")
endif()
