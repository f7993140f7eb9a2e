#include <algorithm>

#include <meshwave/fields/formula/builtins.hpp>

namespace meshwave::detail {
namespace {

Function elementary(std::string_view name, Op op) {
  return {.name = name, .kind = Function::Kind::elementary, .op = op};
}

Function derivative(std::string_view name, const Derivative& derivative) {
  return {
      .name = name, .kind = Function::Kind::derivative, .arguments = "u", .derivative = derivative};
}

const std::vector<Function>& functions() {
  static const std::vector<Function> all{
      elementary("sin", Op::sin),
      elementary("cos", Op::cos),
      elementary("tan", Op::tan),
      elementary("asin", Op::asin),
      elementary("acos", Op::acos),
      elementary("atan", Op::atan),
      elementary("sinh", Op::sinh),
      elementary("cosh", Op::cosh),
      elementary("tanh", Op::tanh),
      elementary("exp", Op::exp),
      elementary("log", Op::log),
      elementary("sqrt", Op::sqrt),
      elementary("erf", Op::erf),
      elementary("abs", Op::abs),
      elementary("sign", Op::sign),
      elementary("floor", Op::floor),
      Function{"real", Function::Kind::real},
      Function{"imag", Function::Kind::imag},
      Function{"conj", Function::Kind::conj},
      Function{"arg", Function::Kind::arg},
      Function{"atan2", Function::Kind::atan2, "y, x", 2, 2},
      Function{"where", Function::Kind::where, "test, a, b", 3, 3},
      Function{"min", Function::Kind::extreme, "a, b", 1, 2, Op::min},
      Function{"max", Function::Kind::extreme, "a, b", 1, 2, Op::max},
      Function{"mean", Function::Kind::mean, "u"},
      Function{"integral", Function::Kind::integral, "u"},
      Function{"normal", Function::Kind::normal, "", 0, 0},
      Function{"uniform", Function::Kind::uniform, "", 0, 0},
      derivative("dx", {.order = {1, 0, 0}}),
      derivative("dy", {.order = {0, 1, 0}}),
      derivative("dz", {.order = {0, 0, 1}}),
      derivative("laplacian", {.laplacians = 1}),
      derivative("inv_laplacian", {.laplacians = -1}),
      Function{"grad", Function::Kind::vector, "f"},
      Function{"div", Function::Kind::vector, "u"},
      Function{"curl", Function::Kind::vector, "u"},
      Function{"dot", Function::Kind::vector, "u, v", 2, 2},
      Function{"cross", Function::Kind::vector, "u, v", 2, 2},
      Function{"advect", Function::Kind::vector, "u, f", 2, 2},
  };
  return all;
}

}  // namespace

const Function* find_function(std::string_view name) {
  const auto found = std::ranges::find(functions(), name, &Function::name);
  return found != functions().end() ? &*found : nullptr;
}

std::vector<std::string> function_names() {
  std::vector<std::string> names;
  names.reserve(functions().size());
  for (const Function& function : functions()) names.emplace_back(function.name);
  return names;
}

std::string_view advice_for_foreign_name(std::string_view name) {
  const auto is_any = [&](std::initializer_list<std::string_view> names) {
    return std::ranges::find(names, name) != names.end();
  };
  if (is_any({"kx", "ky", "kz", "k2"})) return "Wavenumbers belong in the symbol of an operator.";
  if (is_any({"gradient", "divergence", "rot"})) return "Write grad, div or curl.";
  if (name == "norm") return "The length of a vector is abs(u).";
  if (is_any({"e", "E"})) return "For Euler's number write exp(1), or else declare it.";
  if (is_any({"i", "j"})) return "The imaginary unit is I.";
  if (name == "π") return "Write pi.";
  if (name == "ln") return "The natural logarithm is log.";
  if (name == "pow") return "Write a^b.";
  if (name == "sech") return "Write 1/cosh(a).";
  if (name == "sum") return "Use mean or integral.";
  if (is_any({"rand", "randn", "random"})) return "Use uniform() or normal().";
  if (is_any({"dxx", "dyy", "dzz", "diff"})) return "Nest first derivatives, as in dx(dx(u)).";
  return "";
}

}  // namespace meshwave::detail
