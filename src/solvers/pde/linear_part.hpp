#pragma once

#include <functional>
#include <map>
#include <span>
#include <vector>

#include <meshwave/solvers/pde/model.hpp>

namespace meshwave::detail {

/// The half spectra of all real components.
struct Spectra {
  std::vector<ComplexExpr> components;
};

Spectra operator+(const Spectra& a, const Spectra& b);
Spectra operator-(const Spectra& a, const Spectra& b);
Spectra operator*(double factor, const Spectra& a);
/// Graph::keep for each.
Spectra keep(const Spectra& a);

/// For each mode, a small matrix that acts on the components.
struct Multiplier {
  struct Entry {
    int row;
    int column;
    ComplexExpr value;
  };
  std::vector<Entry> entries;
};

Spectra operator*(const Multiplier& multiplier, const Spectra& a);

/// Functions of  z = step * L,  for the stiff part L. They are kept in tables, which need filling
/// again whenever the step changes.
class LinearPart {
 public:
  using Function = std::function<ComplexExpr(ComplexExpr z)>;

  /// Each component's explicit part is its `factor` times a rest, and is wanted only where `mask`,
  /// which is 1 or 0, is 1.
  LinearPart(Graph& graph, std::span<const StiffSymbol> symbols,
             const std::vector<ComplexExpr>& factors, Expr mask);

  /// For multiplying fields.
  Multiplier function(const Function& f) { return tabulate(f, false); }
  /// For multiplying explicit parts. Its tables hold the mask, and most factors, at no cost.
  Multiplier weight(const Function& f) { return tabulate(f, true); }
  /// The factors that weights do not hold, and 1 for the others.
  const std::vector<ComplexExpr>& factors_left() const { return factors_left_; }

  /// What fills the tables that `step` reads.
  std::vector<Assignment> tables_for(const std::vector<Assignment>& step) const;

 private:
  Multiplier tabulate(const Function& function, bool is_weight);
  ComplexExpr tabulated(ComplexExpr value);

  Graph& graph_;
  std::span<const StiffSymbol> symbols_;
  /// One for each field, and one for each component.
  std::vector<ComplexExpr> factors_held_;
  std::vector<ComplexExpr> factors_left_;
  /// By value, so that fields with equal stiff parts share their tables.
  std::map<NodeId, Expr> tables_;
};

}  // namespace meshwave::detail
