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

  LinearPart(Graph& graph, std::span<const StiffSymbol> symbols)
      : graph_(graph), symbols_(symbols) {}

  Multiplier operator()(const Function& function);

  /// What fills the tables that `step` reads.
  std::vector<Assignment> tables_for(const std::vector<Assignment>& step) const;

 private:
  ComplexExpr tabulated(ComplexExpr value);

  Graph& graph_;
  std::span<const StiffSymbol> symbols_;
  /// By value, so that fields with equal stiff parts share their tables.
  std::map<NodeId, Expr> tables_;
};

}  // namespace meshwave::detail
