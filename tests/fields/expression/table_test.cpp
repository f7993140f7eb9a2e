// Every function of the table gives the same in C++ as in a formula, on branch cuts too.

#include <cmath>
#include <complex>
#include <string>

#include <fmt/core.h>

#include <meshwave/fields/reductions.hpp>

#include "solvers/problems.hpp"
#include "support/devices.hpp"

namespace meshwave::test {
namespace {

namespace fused = detail::fused;
using Number = std::complex<double>;
using ComplexField = Field<Complex<double>>;

class FunctionTable : public OnEachDevice {
 protected:
  /// `assign(out, operands...)` against `name` of the same in a formula.
  template <class F, class Assign>
  void compare(const std::string& name, const Assign& assign) const {
    // Both axes, 0 and the branch points are among the points.
    const Mesh mesh(executor(), {.points = {20, 14}, .length = {10, 7}, .origin = {-5, -3}});
    Field<double> x(mesh), y(mesh);
    x = coordinates::x;
    y = coordinates::y;
    ComplexField z(mesh), out(mesh);
    z = make_complex(x, y);
    if constexpr (F::traits.arity == 1) {
      assign(out, x);
      expect_formula(out, name + "(x)");
      if constexpr (requires { F::complex(fused::Pair<double>{}); }) {
        assign(out, z);
        expect_formula(out, name + "(x + I*y)");
        z = conj(z);
        assign(out, z);
        expect_formula(out, name + "(conj(x + I*y))");
        z = -conj(z);
        assign(out, z);
        expect_formula(out, name + "(-(x + I*y))");
      }
    } else if constexpr (F::traits.arity == 2) {
      assign(out, x, y);
      expect_formula(out, name + "(x, y)");
    } else if constexpr (!requires {
                           F::complex(0.0, fused::Pair<double>{}, fused::Pair<double>{});
                         }) {
      assign(out, x, y, y + 2);
      expect_formula(out, name + "(x, y, y + 2)");
    } else {
      assign(out, x, y, z);
      expect_formula(out, name + "(x, y, x + I*y)");
    }
  }

  /// A solver's fields pass through a transform, which one infinity would spoil.
  static void expect_formula(ComplexField& in_cpp, const std::string& formula) {
    in_cpp = where(abs(in_cpp) < 1000, in_cpp, 77);
    const std::string finite = fmt::format("where(abs({0}) < 1000, {0}, 77)", formula);
    ComplexField typed(in_cpp.mesh());
    PdeSolver<double>(in_cpp.mesh(), problem_of(finite, "0", {}, FieldType::complex))
        .get("u", typed);
    // Two transforms of values up to 150.
    EXPECT_LT(norm_max(typed - in_cpp), 1e-12) << formula;
  }
};
MESHWAVE_TEST_ON_EACH_DEVICE(FunctionTable);

TEST_P(FunctionTable, GivesTheSameInCppAndInFormulas){
#define COMPARE(name, F) \
  compare<fused::F>(#name, [](ComplexField& out, const auto&... a) { out = name(a...); });
    MESHWAVE_FUNCTIONS(COMPARE) MESHWAVE_COMPOSITES(COMPARE)
#undef COMPARE
}

TEST(ConstantsOnBranchCuts, TakeTheSideThatStdComplexDoes) {
  const std::pair<const char*, Number (*)(const Number&)> functions[] = {{"sqrt", std::sqrt},
                                                                         {"log", std::log},
                                                                         {"asin", std::asin},
                                                                         {"acos", std::acos},
                                                                         {"atan", std::atan}};
  const std::pair<const char*, Number> arguments[] = {
      {"-4 + 0*I", {-4, 0}}, {"conj(-4 + 0*I)", {-4, -0.0}}, {"conj(conj(-4 + 0*I))", {-4, 0}},
      {"4 + 0*I", {4, 0}},   {"conj(4 + 0*I)", {4, -0.0}},   {"3*I", {0, 3}},
      {"0 - 3*I", {0, -3}}};
  for (const auto& [name, function] : functions) {
    for (const auto& [text, z] : arguments) {
      const auto part = [call = fmt::format("{}({})", name, text)](const char* which) {
        return evaluate_constant({fmt::format("{}({})", which, call)});
      };
      EXPECT_LT(std::abs(Number(part("real"), part("imag")) - function(z)), 2e-15)
          << name << " " << text;
    }
  }
}

}  // namespace
}  // namespace meshwave::test
