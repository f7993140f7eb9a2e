// Runs a statement in the way that suits its device and compiler.

#pragma once

#include <algorithm>

#include <meshwave/fields/pointwise/expression.hpp>
#include <meshwave/fields/pointwise/inlined.hpp>
#include <meshwave/fields/pointwise/program.hpp>

namespace meshwave::detail {
namespace fused {

template <int Fields, int Numbers>
Arguments<Fields, Numbers> bind_leaves(const Leaves<Fields, Numbers>& leaves, bool first_is_target,
                                       bool has_coordinates) {
  Arguments<Fields, Numbers> bound;
  bound.frame =
      bind_fields({leaves.fields, Fields}, first_is_target, has_coordinates, bound.arrays);
  std::copy_n(leaves.numbers, Numbers + 1, bound.numbers);
  return bound;
}

template <class Statement>
Invocation invocation_of(const ArgumentsOf<Statement>& bound) {
  return {program_of<Statement>(), bound.frame, bound.arrays,
          std::span<const double>(bound.numbers, Statement::contents.numbers)};
}

inline namespace MESHWAVE_COMPILER_NAMESPACE {

#ifdef __CUDACC__
template <class Statement>
constexpr bool is_inlined_on_gpu = !Statement::contents.has_random;
#else
template <class Statement>
constexpr bool is_inlined_on_gpu = false;
#endif

template <class Statement>
void run_assignment(const LeavesOf<Statement>& leaves) {
  const auto bound = bind_leaves(leaves, true, Statement::contents.has_coordinates);
  const MeshExecutor& executor = mesh_of(leaves.fields[0]).executor();
  if (runs_on_cpu(executor)) {
    executor.for_each_block(bound.frame.box, AssignRows<Statement>{{bound}});
  } else if constexpr (is_inlined_on_gpu<Statement>) {
    executor.for_each(bound.frame.box, AssignPoint<Statement>{bound});
  } else {
    interpret_assignment(executor, invocation_of<Statement>(bound),
                         storage_of<typename Statement::Target>, Statement::contents.has_doubles);
  }
}

template <class Statement>
PartialReductions<Statement::contents.outputs> run_reduction(const LeavesOf<Statement>& leaves) {
  constexpr int count = Statement::contents.outputs;
  static_assert(Statement::contents.fields > 0, "A reduction needs a field, to give it a mesh.");
  static_assert(count <= most_outputs, "One pass makes at most 16 real results.");
  const auto bound = bind_leaves(leaves, false, Statement::contents.has_coordinates);
  const MeshExecutor& executor = mesh_of(leaves.fields[0]).executor();
  if (runs_on_cpu(executor)) {
    return executor.reduce(bound.frame.box, ByBlocks<count>(count, Statement::use),
                           ReduceRows<Statement>{InlinedOutputs<Statement, false>(bound)});
  }
  if constexpr (is_inlined_on_gpu<Statement>) {
    using Source = InlinedOutputs<Statement>;
    return executor.reduce(bound.frame.box, ByBlocks<count>(count, Statement::use),
                           ReduceOnThreads<Source>{Source(bound)});
  } else {
    PartialReductions<count> results{};
    interpret_reduction(executor, invocation_of<Statement>(bound), results.of);
    return results;
  }
}

}  // namespace MESHWAVE_COMPILER_NAMESPACE
}  // namespace fused

/// The assignment operators of Field.
template <>
struct FieldArithmetic<ThisCompiler> {
  template <class T, class Source>
  static void assign(Field<T>& target, const Source& source) {
    static_assert(FieldOperands<Field<T>, Source>,
                  "A field takes a number, a field or an expression. For an array, use assign().");
    store(target, fused::as_expression(source));
  }
  template <class T, class Source>
  static void add(Field<T>& target, const Source& source) {
    store(target, fused::pointwise<fused::Add>(target, source));
  }
  template <class T, class Source>
  static void subtract(Field<T>& target, const Source& source) {
    store(target, fused::pointwise<fused::Subtract>(target, source));
  }
  template <class T, class Source>
  static void multiply(Field<T>& target, const Source& source) {
    store(target, fused::pointwise<fused::Multiply>(target, source));
  }
  template <class T, class Source>
  static void divide(Field<T>& target, const Source& source) {
    store(target, fused::pointwise<fused::Divide>(target, source));
  }

 private:
  template <class T, class Node>
  static void store(Field<T>& target, const Expression<Node>& value) {
    fused::run_assignment<fused::Store<T, Node>>(
        fused::join(fused::as_expression(target).leaves, value.leaves));
  }
};

}  // namespace meshwave::detail
