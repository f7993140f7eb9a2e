// Spells out the table's cheap functions in vector instructions.

#include <algorithm>
#include <array>
#include <bit>
#include <limits>
#include <map>
#include <optional>
#include <utility>

#include <meshwave/fields/formula/vector_steps.hpp>

namespace meshwave::detail {
namespace {

class StepList {
 public:
  using enum VectorStep::Kind;

  std::vector<VectorStep> steps;

  int append(VectorStep step) {
    steps.push_back(std::move(step));
    return static_cast<int>(steps.size()) - 1;
  }

  int scalar_at(int index) {
    const auto [entry, is_new] = scalars_.try_emplace(index);
    return is_new ? entry->second = append({.kind = scalar, .index = index}) : entry->second;
  }

  /// As the table of functions defines it, with the first product of a sum fused. Empty if loops do
  /// not do it.
  std::optional<int> operation(Op op, std::array<int, 4> operands) {
    const auto [a, b, c, d] = operands;
    switch (op) {
      case Op::copy: return of(copy, a);
      case Op::negate: return negated(a);
      case Op::add: return of(add, a, b);
      case Op::subtract: return of(subtract, a, b);
      case Op::multiply: return of(multiply, a, b);
      case Op::divide: return of(divide, a, b);
      case Op::less: return truth(of(less, a, b));
      case Op::less_equal: return truth(of(less_equal, a, b));
      case Op::equal: return truth(of(equal, a, b));
      case Op::negated_multiply: return negated(of(multiply, a, b));
      case Op::multiply_add: return of(multiply_add, a, b, c);
      case Op::multiply_subtract: return of(multiply_subtract, a, b, c);
      case Op::negated_multiply_add: return of(negated_multiply_add, a, b, c);
      case Op::multiply_twice: return of(multiply, of(multiply, a, b), c);
      case Op::sum_of_products: return of(multiply_add, a, b, of(multiply, c, d));
      case Op::difference_of_products: return of(multiply_subtract, a, b, of(multiply, c, d));
      case Op::squared_distance: {
        const int first = of(subtract, a, b);
        const int second = of(subtract, c, d);
        return of(multiply_add, first, first, of(multiply, second, second));
      }
      case Op::abs: return of(second_only, number(-0.0), a);
      case Op::floor: return of(floor, a);
      case Op::sqrt: return of(square_root, a);
      case Op::min: return spoilt(b, of(lesser_or_second, b, a));
      case Op::max: return spoilt(b, of(greater_or_second, b, a));
      case Op::where: return chosen(of(unequal, a, number(0)), b, c);
      default: return std::nullopt;
    }
  }

 private:
  int of(VectorStep::Kind kind, auto... operands) { return append({kind, {operands...}}); }

  int number(double value) {
    const auto [entry, is_new] = numbers_.try_emplace(std::bit_cast<std::uint64_t>(value));
    return is_new ? entry->second = append({.kind = constant, .constant = value}) : entry->second;
  }

  int negated(int a) { return of(exclusive_or, a, number(-0.0)); }
  int truth(int mask) { return of(both, mask, number(1)); }
  int chosen(int mask, int a, int b) {
    const int kept = of(both, mask, a);
    return of(either, kept, of(second_only, mask, b));
  }
  int spoilt(int other, int value) {
    const int nan = number(std::numeric_limits<double>::quiet_NaN());
    return of(either, value, of(both, of(unequal, other, other), nan));
  }

  std::map<int, int> scalars_;
  std::map<std::uint64_t, int> numbers_;
};

}  // namespace

bool NativeLoops::can_do(Op op) { return StepList().operation(op, {}).has_value(); }

std::vector<VectorStep> vector_steps(const NativeLoops::Body& body, int ways) {
  using enum VectorStep::Kind;
  StepList list;
  std::vector<std::vector<int>> step_of(ways);
  int sums = 0;
  for (const auto& [i, operands] : body) {
    for (int way = 0; way < ways; ++way) {
      std::array<int, 4> own{};
      std::ranges::transform(operands, own.begin(), [&](int operand) {
        return operand < 0 ? list.scalar_at(~operand) : step_of[way][operand];
      });
      const int offset = i.b + way * NativeLoops::vector_size;
      step_of[way].push_back(i.code == Code::compute ? list.operation(i.op, own).value_or(0)
                             : i.code == Code::load  ? list.append({stream, {}, i.a, offset})
                             : i.code == Code::store ? list.append({store, {own[0]}, i.a, offset})
                                                     : list.append({sum, {own[0]}, sums}));
    }
    sums += i.code == Code::reduce ? 1 : 0;
  }
  return std::move(list.steps);
}

}  // namespace meshwave::detail
