#pragma once

#include <array>
#include <functional>
#include <map>
#include <vector>

#include <meshwave/solvers/pde/coupled_phi.hpp>
#include <meshwave/solvers/pde/model.hpp>

namespace meshwave::detail {

/// A sum of phi 0 to 3 of  z = step * L,  or of half that.
struct PhiSum {
  std::array<double, 4> weights;
  bool of_half_step = false;
};

/// Functions of the stiff part L. They are kept in tables, which need filling again whenever the
/// step changes.
class LinearPart {
 public:
  /// Each component's explicit part is its `factor` times a rest, and is wanted only where its
  /// `mask`, which is 1 or 0, is 1.
  LinearPart(Graph& graph, const Model& model, const std::vector<ComplexExpr>& factors,
             std::vector<Expr> masks);

  /// For multiplying fields.
  Multiplier function(const PhiSum& sum) { return tabulate(sum, false); }
  /// The step times the sum, for multiplying explicit parts. Its tables hold the masks, and most
  /// factors, at no cost.
  Multiplier weight(const PhiSum& sum) { return tabulate(sum, true); }
  /// The factors that weights do not hold, and 1 for the others.
  const std::vector<ComplexExpr>& factors_left() const { return factors_left_; }

  /// What turns white noise into its exact integral over a step. The noise of a component must have
  /// variance 1 if is_coupled(), and otherwise the model's.
  Multiplier noise();
  bool is_coupled(int component) const;

  /// What fills the tables that `roots` read, once coupled() are at half the step.
  std::vector<Assignment> tables_for(const std::vector<Expr>& roots) const;
  const std::vector<CoupledPhi>& coupled() const { return coupled_; }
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
  using Function = std::function<ComplexExpr(ComplexExpr z)>;

  void choose_factors();
  Multiplier tabulate(const PhiSum& sum, bool is_weight);
  void add_single(const Single& single, const Function& function, ComplexExpr factor,
                  Multiplier& multiplier);
  void add_coupled(const Multiplier& values, const std::vector<ComplexExpr>& factors,
                   Multiplier& multiplier);
  ComplexExpr tabulated(ComplexExpr value, bool is_known_even = false);

  Graph& graph_;
  const Model& model_;
  std::vector<Single> singles_;
  std::vector<CoupledPhi> coupled_;
  bool coupling_is_even_ = true;
  /// One for each component.
  std::vector<Expr> masks_;
  std::vector<ComplexExpr> factors_held_;
  std::vector<ComplexExpr> factors_left_;
  /// By value, so that fields with equal stiff parts share their tables.
  std::map<NodeId, Expr> tables_;
};

}  // namespace meshwave::detail
