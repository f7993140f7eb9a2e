// Proves symbols even or odd.

#include <algorithm>
#include <cmath>
#include <map>
#include <tuple>
#include <utility>
#include <vector>

#include <meshwave/fields/formula/reflection.hpp>

namespace meshwave::detail {
namespace {

using enum Reflection;

Reflection of_operation(Op op, Reflection a, Reflection b, Reflection c) {
  if (a == unknown || b == unknown || c == unknown) return unknown;
  if (op == Op::multiply || op == Op::divide) return a == b ? even : odd;
  if (op == Op::add || op == Op::subtract) return a == b ? a : unknown;
  if (op == Op::equal) return a == b ? even : unknown;
  if (op == Op::where) return b == c ? b : unknown;
  if (traits_of(op).symmetry != unknown) return traits_of(op).symmetry == odd ? a : even;
  return a == even && b == even ? even : unknown;
}

bool is_reflected(const Node& node, int axes) {
  const GeometryTag tag(node.tag);
  return node.kind == Kind::geometry && (axes >> tag.parameter & 1) != 0 &&
         (tag.what == Geometry::wavenumber || tag.what == Geometry::odd_wavenumber);
}

/// Numbers values so that those which differ only in the order of their terms and in where their
/// signs stand get the same number. A value's negative gets the negative number, and 0 gets 0.
class NormalForms {
 public:
  int of(Expr value, int reflected_axes) {
    const Graph& graph = *value.graph;
    std::map<NodeId, int> known{{-1, 0}};
    for (const NodeId id : graph.ancestors({&value, 1})) {
      const Node& node = graph[id];
      const auto [a, b, c] = node.args;
      if (node.kind == Kind::operation) {
        known[id] = of_operation(node.op, known[a], known[b], known[c]);
      } else if (node.kind == Kind::constant) {
        known[id] = sign_of(node.value) * number(Op::copy, {}, std::abs(node.value));
      } else {
        known[id] = (is_reflected(node, reflected_axes) ? -1 : 1) * number(Op::copy, {id});
      }
    }
    return known[value.id];
  }

 private:
  using Form = std::tuple<Op, std::vector<int>, double>;

  static int sign_of(double value) { return value > 0 ? 1 : value < 0 ? -1 : 0; }

  int number(Op op, const std::vector<int>& arguments, double value = 0) {
    const auto [entry, is_new] = numbers_.try_emplace({op, arguments, value}, forms_.size() + 1);
    if (is_new) forms_.push_back(entry->first);
    return entry->second;
  }

  /// The operands of a nest of one associative operation, by size.
  std::vector<int> operands(Op op, int a, int b) const {
    constexpr std::size_t most = 64;
    std::vector<int> all;
    for (const int each : {a, b}) {
      const Form* const form = each == 0 ? nullptr : &forms_[std::abs(each) - 1];
      if (form != nullptr && std::get<Op>(*form) == op && std::get<1>(*form).size() < most &&
          (each > 0 || op == Op::add)) {
        for (const int inner : std::get<1>(*form)) all.push_back(sign_of(each) * inner);
      } else if (each != 0 || op != Op::add) {
        all.push_back(each);
      }
    }
    std::ranges::sort(all, {}, [](int each) { return std::pair(std::abs(each), each); });
    return all;
  }

  int sum(int a, int b) {
    std::vector<int> terms = operands(Op::add, a, b);
    if (terms.size() < 2) return terms.empty() ? 0 : terms[0];
    const int sign = sign_of(terms[0]);
    for (int& term : terms) term *= sign;
    return sign * number(Op::add, terms);
  }

  int of_operation(Op op, int a, int b, int c) {
    const int sign = sign_of(a) * sign_of(b);
    switch (op) {
      case Op::negate: return -a;
      case Op::add: return sum(a, b);
      case Op::subtract: return sum(a, -b);
      case Op::multiply: return sign * number(op, operands(op, std::abs(a), std::abs(b)));
      case Op::divide: return sign * number(op, {std::abs(a), std::abs(b)});
      case Op::max: return number(op, operands(op, a, b));
      case Op::min: return -number(Op::max, operands(Op::max, -a, -b));
      case Op::hypot: return number(op, operands(op, std::abs(a), std::abs(b)));
      case Op::less:
      case Op::less_equal: return number(op, {sum(a, -b)});
      case Op::equal: return number(op, {std::abs(sum(a, -b))});
      case Op::where: {
        const int outer = sign_of(b != 0 ? b : c);
        return outer * number(op, {std::abs(a), outer * b, outer * c});
      }
      default:
        if (traits_of(op).symmetry == unknown) return number(op, {a, b});
        return (traits_of(op).symmetry == odd ? sign_of(a) : 1) *
               number(op, {std::abs(a), std::abs(b)});
    }
  }

  std::map<Form, int> numbers_;
  std::vector<Form> forms_;
};

}  // namespace

Reflection under_reflection_in_any_order(Expr value, int axes) {
  if (const Reflection plain = under_reflection(value, axes); plain != unknown) return plain;
  NormalForms forms;
  const int here = forms.of(value, 0);
  const int there = forms.of(value, axes);
  return here == there ? even : here == -there ? odd : unknown;
}

Reflection under_reflection(Expr value, int axes) {
  const Graph& graph = *value.graph;
  std::map<NodeId, Reflection> known{{-1, even}};
  for (const NodeId id : graph.ancestors({&value, 1})) {
    const Node& node = graph[id];
    if (node.domain == Domain::uniform) {
      known[id] = even;
    } else if (node.kind == Kind::geometry) {
      known[id] = is_reflected(node, axes) ? odd : even;
    } else if (node.kind == Kind::operation) {
      // A zero in one branch of a choice is as odd as the other needs.
      const bool ignores_last = node.op == Op::where && graph.is_zero(node.args[2]);
      const bool ignores_middle = node.op == Op::where && graph.is_zero(node.args[1]);
      known[id] =
          of_operation(node.op, known[node.args[0]], known[node.args[ignores_middle ? 2 : 1]],
                       known[node.args[ignores_last ? 1 : 2]]);
    } else {
      known[id] = unknown;
    }
  }
  return known[value.id];
}

}  // namespace meshwave::detail
