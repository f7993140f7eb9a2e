#include <algorithm>
#include <cmath>
#include <random>
#include <sstream>
#include <string>
#include <vector>

#include <fmt/core.h>
#include <gtest/gtest.h>

#include <meshwave/fields/formula/translator.hpp>
#include <meshwave/mesh/error.hpp>

#include "fuzz/mutation.hpp"
#include "fuzz/targets.hpp"
#include "support/files.hpp"

namespace {

using namespace meshwave;
using namespace meshwave::detail;

/// From the loosest to the tightest.
enum class Binding { comparison, sum, product, sign, power, atom };

/// A formula with no more brackets than it needs, and its value by C++'s own arithmetic.
struct Sample {
  std::string text;
  double value = 0;
  Binding binding = Binding::atom;

  std::string as(Binding needed) const { return binding < needed ? '(' + text + ')' : text; }
};

class RandomFormulas {
 public:
  Sample make(int depth) {
    using enum Binding;
    if (depth == 0) return number();
    const Sample a = make(static_cast<int>(random_() % depth));
    Sample b = make(depth - 1);
    const auto infix = [&](Binding left, const char* symbol, Binding right) {
      return a.as(left) + one_of({"", " ", "\t", "\n", "\u00a0"}) + symbol + b.as(right);
    };
    const double x = a.value;
    const double y = b.value;
    switch (random_() % 10) {
      case 0: return {infix(sum, "+", product), x + y, sum};
      case 1: return {infix(sum, one_of({"-", "−"}), product), x - y, sum};
      case 2: return {infix(product, one_of({"*", "×", "·"}), sign), x * y, product};
      case 3: return y == 0 ? a : Sample{infix(product, "/", sign), x / y, product};
      case 4: return {"-" + b.as(sign), -y, sign};
      case 5:
        // Whole powers become products, which round in their own way.
        if (x < 0.1 || x > 10 || std::abs(y) > 4 || y == std::floor(y)) return b;
        return {infix(atom, one_of({"^", "**"}), sign), std::pow(x, y), power};
      case 6: return {infix(sum, one_of({"<=", "≤"}), sum), x <= y ? 1.0 : 0.0, comparison};
      case 7: return {fmt::format("max({}, {})", a.text, b.text), std::max(x, y)};
      case 8: return {fmt::format("where({}, {}, 2)", a.text, b.text), x != 0 ? y : 2};
      default: return {fmt::format("abs({})", b.text), std::abs(y)};
    }
  }

 private:
  const char* one_of(const std::vector<const char*>& choices) {
    return choices[random_() % choices.size()];
  }

  Sample number() {
    const double value = static_cast<double>(1 + random_() % 40) / 8;
    return {fmt::format(fmt::runtime(one_of({"{}", "{:.3f}", "{:e}", "{:E}"})), value), value};
  }

  std::mt19937 random_{8};
};

TEST(FormulaProperties, ARandomFormulaHasTheValueOfItsTree) {
  RandomFormulas formulas;
  for (int trial = 0; trial < 3000; ++trial) {
    const Sample sample = formulas.make(1 + trial % 7);
    // The same operations in the same order, but for sqrt in place of pow.
    EXPECT_NEAR(evaluate_constant({sample.text}), sample.value, 1e-13 * std::abs(sample.value))
        << sample.text;
  }
}

std::string random_linear_formula(std::mt19937& random, int depth) {
  const auto one_of = [&](const std::vector<std::string>& all) {
    return all[random() % all.size()];
  };
  if (depth == 0) return one_of({"x", "sin(y)", "(x*y)", "t", "3", "grad(x^2).y", "(x < y)"});
  const std::string a = random_linear_formula(random, depth - 1);
  const std::string b = random_linear_formula(random, depth - 1);
  return one_of({a + " + " + b, a + " - (" + b + ")", "-0.5*(" + a + ")", "(1 - 2*I)*(" + a + ")",
                 "dx(" + a + ")", "laplacian(" + a + ") - " + b, "inv_laplacian(" + a + ")"});
}

TEST(FormulaProperties, ThePrintedTermsReadBackAsTheSameTerms) {
  const Mesh mesh(MeshExecutor("cpu"), {.points = {4, 4}});
  const Names names;
  std::mt19937 random(9);
  for (int trial = 0; trial < 300; ++trial) {
    Graph graph;
    Translator translator(graph, names, &mesh, Translator::Context::running);
    const Formula typed{random_linear_formula(random, 1 + trial % 5)};
    LinearForm form = translator.translate_scalar(typed).form;
    const Formula printed{form.to_string()};
    // Coefficients are short binary fractions, so they are printed exactly.
    form.add(translator.translate_scalar(printed).form, -1);
    EXPECT_EQ(form.to_string(), "0") << typed.text << " was printed as " << printed.text;
  }
}

TEST(FormulaProperties, DamagedFormulasAreCompiledOrRefused) {
  const std::vector<std::string> scraps{"",   "(",  ")",     "[",    "]",    ",", ".x", "^",
                                        "-",  "*v", "1e308", "\xce", "/0",   "I", "a",  "\n",
                                        "dx", "G",  "+b",    "<",    "\x80", "0", "u",  " "};
  std::mt19937 random(10);
  std::istringstream lines(read_file(data_file("formula_texts.txt")));
  int accepted = 0;
  for (std::string text; std::getline(lines, text);) {
    std::ranges::replace(text, '|', '\n');
    // Its length chooses the mesh.
    EXPECT_TRUE(try_formulas(text) || try_formulas(text + ' ') || try_formulas(text + "  "))
        << text;
    for (int trial = 0; trial < 200; ++trial) {
      const std::string damaged = mutated(text, scraps, random);
      EXPECT_NO_THROW(accepted += try_formulas(damaged) ? 1 : 0) << damaged;
    }
  }
  EXPECT_GT(accepted, 10);
}

}  // namespace
