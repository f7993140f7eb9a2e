// Tables of the phi functions of a stiff part, for single and for coupled fields.

#pragma once

#include <functional>
#include <map>
#include <vector>

#include <meshwave/solvers/pde/model.hpp>
#include <meshwave/solvers/pde/schemes.hpp>

namespace meshwave::detail {

/// Functions of the stiff part L. They are kept in tables, which need filling again whenever the
/// step or a parameter changes.
class LinearPart {
 public:
  /// The norm of step * L up to which the seeds of coupled fields are exact to rounding.
  static constexpr double largest_seed = 0.25;

  /// A uniform factor times a sum.
  struct Term {
    Expr factor;
    PhiSum sum;
  };

  /// `stiff` is L, which couples the model's groups. Each component's explicit part is its `factor`
  /// times a rest, and is wanted only where its `mask`, which is 1 or 0, is 1.
  LinearPart(Graph& graph, const Model& model, Multiplier stiff,
             const std::vector<ComplexExpr>& factors, std::vector<Expr> masks);
  ~LinearPart();

  /// For multiplying fields.
  Multiplier function(const PhiSum& sum) { return tabulate({{graph_.constant(1), sum}}, false); }
  /// The step times the sum, for multiplying explicit parts. Its tables hold the masks, and most
  /// factors, at no cost.
  Multiplier weight(const PhiSum& sum) { return tabulate({{graph_.constant(1), sum}}, true); }
  Multiplier weight(const std::vector<Term>& terms) { return tabulate(terms, true); }
  /// Any other values that change only when those do.
  Multiplier tabulated(Multiplier values);
  /// The factors that weights do not hold, and 1 for the others.
  const std::vector<ComplexExpr>& factors_left() const { return factors_left_; }

  /// What turns white noise into its exact integral over a step. The noise of a component must have
  /// variance 1 if is_coupled(), and otherwise the model's.
  Multiplier noise();
  /// The same for a noise of variance 1, in any component. It is not exact in the coupling.
  Multiplier unit_noise();
  bool is_coupled(int component) const;

  /// What fills the tables that `roots` read, once the doublings have reached half the step.
  std::vector<Assignment> tables_for(const std::vector<Expr>& roots) const;
  /// What finds the functions of coupled fields: by series for a small step, and then by doubling.
  void add_assignments(std::vector<Assignment>& seeds, std::vector<Assignment>& doublings) const;
  /// A bound on the norm of the coupled part of L at each mode.
  Expr coupled_norm() const;

 private:
  /// A field that is coupled to no other. Its L is  A + iB,  for operators that keep real fields
  /// real.
  struct Single {
    const Unknown& field;
    ComplexExpr a;
    ComplexExpr b;
  };
  struct Group;
  using Function = std::function<ComplexExpr(ComplexExpr z)>;

  void choose_factors();
  Multiplier tabulate(const std::vector<Term>& terms, bool is_weight);
  void add_single(const Single& single, const Function& function, ComplexExpr factor,
                  Multiplier& multiplier);
  void add_coupled(const Multiplier& values, const std::vector<ComplexExpr>& factors,
                   Multiplier& multiplier);
  ComplexExpr tabulated(ComplexExpr value, bool is_known_even = false);

  Graph& graph_;
  const Model& model_;
  Multiplier stiff_;
  std::vector<Single> singles_;
  std::vector<Group> coupled_;
  bool coupling_is_even_ = true;
  /// One for each component.
  std::vector<Expr> masks_;
  std::vector<ComplexExpr> factors_held_;
  std::vector<ComplexExpr> factors_left_;
  /// By value, so that fields with equal stiff parts share their tables.
  std::map<NodeId, Expr> tables_;
};

}  // namespace meshwave::detail
