target_sources(meshwave PRIVATE
  bandwidth.cpp box_exchange.cpp field.cpp spectral_field.cpp spectral_transform.cpp
  formula/assembler.cpp formula/builtins.cpp formula/combinations.cpp formula/complex_expr.cpp
  formula/derivative.cpp formula/evaluator.cpp formula/even_layout.cpp formula/formula.cpp
  formula/calculus.cpp formula/contents.cpp formula/geometry.cpp formula/quadrature.cpp
  formula/rounding.cpp formula/slopes.cpp formula/wall_weights.cpp
  formula/graph.cpp formula/invariants.cpp formula/linear_form.cpp formula/lowering.cpp
  formula/fourier_symbol.cpp formula/parity.cpp formula/reflection.cpp formula/vectors.cpp
  formula/calls.cpp formula/expansion_limits.cpp formula/field_values.cpp formula/lexer.cpp
  formula/lowering_builder.cpp formula/overlap.cpp formula/pass_launch.cpp
  formula/names.cpp formula/parser.cpp formula/register_allocation.cpp formula/schedule.cpp
  formula/strip_machine.cpp formula/translator.cpp formula/workspace.cpp
  transform/array_engine.cpp transform/check_transform.cpp transform/engine.cpp transform/fftw.cpp
  transform/line_stages.cpp transform/line_transform.cpp transform/mode_sweep.cpp
  transform/point_sweep.cpp transform/slab_cells.cpp transform/slab_transform.cpp
  transform/spectral_layout.cpp transform/strip_engine.cpp
  transform/array_transform.cpp transform/wall_lines.cpp)
target_include_directories(meshwave SYSTEM PRIVATE ${RANDOM123_INCLUDE_DIR})
target_link_libraries(meshwave PRIVATE PkgConfig::FFTW)
add_subdirectory(spectral)
add_subdirectory(stencil)

if(MESHWAVE_HAS_CUDA)
  target_sources(meshwave PRIVATE
    kernels.cu formula/kernels.cu transform/cufft_transform.cpp transform/kernels.cu)
  target_link_libraries(meshwave PRIVATE CUDA::cufft)
endif()

# Scheduling before register allocation spills less in the butterflies, which gains about a tenth.
set_source_files_properties(transform/line_stages.cpp TARGET_DIRECTORY meshwave PROPERTIES
  COMPILE_OPTIONS "$<$<CXX_COMPILER_ID:GNU>:-fschedule-insns;-fsched-pressure>")

add_subdirectory(expression)
