// The exponential Adams method, as expressions.

#pragma once

#include <vector>

#include <meshwave/solvers/pde/linear_part.hpp>

namespace meshwave::detail {

/// A multistep scheme for  du/dt = L u + N,  which integrates the polynomial through the last k
/// values of N exactly under L. That predicts the step's end. N at the prediction then raises the
/// degree by one, which corrects it to order k + 1.
///
/// The *history* is that polynomial, as its backward differences at the end of the coming step.
/// Those from the k-th on are zero, so one set of expressions serves every k.
class Adams {
 public:
  using History = std::vector<Spectra>;

  /// `points` is k, which the host gives, up to `most_points`.
  Adams(LinearPart& linear, Expr points, int most_points);

  Spectra prediction(const Spectra& u, const History& history) const;
  /// What is added to it for a difference between N and the history's first entry.
  const Multiplier& corrector() const { return corrector_; }

  /// The history for the next step, once N is known at the end of this one. Its k may be less than
  /// before, or one more.
  History advanced(const History& history, const Spectra& n) const;
  /// The same polynomial, for steps that are `ratio` times as long. Its k may be one less.
  History rescaled(const History& history, Expr ratio) const;
  /// Its highest difference that is not zero, unless k is 1.
  Spectra highest_difference(const History& history) const;
  /// The history that u itself has. It is fitted to the next k - 1 steps, since no stiff equation
  /// can be followed backwards.
  History history_of(const Spectra& u, History history) const;

 private:
  /// 1 if the history has this difference, and else 0.
  Expr has(int difference) const { return apply(Op::less, points_.like(difference), points_); }

  Expr points_;
  Multiplier decay_;
  std::vector<Multiplier> weights_;
  Multiplier corrector_;
};

}  // namespace meshwave::detail
