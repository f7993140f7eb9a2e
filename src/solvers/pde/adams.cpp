// The exponential Adams method, as expressions.
//
// After Calvo and Palencia, Numer. Math. 102 (2006) 367. A new size of step samples the history
// afresh, as in Shampine and Reichelt, SIAM J. Sci. Comput. 18 (1997) 1, so the tables are always
// those of equal steps.

#include <cmath>

#include <meshwave/solvers/pde/adams.hpp>

namespace meshwave::detail {
namespace {

/// For any whole `n`.
double binomial(int n, int k) {
  double product = k < 0 ? 0 : 1;
  for (int i = 1; i <= k; ++i) product = product * (n - k + i) / i;
  return product;
}

/// The polynomial whose i-th backward difference at s = 1 is 1, and whose others are 0, by powers
/// of s. Time goes from s = 0 to 1 in the step.
std::vector<double> newton_polynomial(int i) {
  std::vector<double> powers{1};
  for (int m = 0; m < i; ++m) {
    powers.insert(powers.begin(), 0);
    for (int n = 0; n <= m; ++n) powers[n] += (m - 1) * powers[n + 1];
    for (double& each : powers) each /= m + 1;
  }
  return powers;
}

/// Its integral over the step under L, divided by the step.
PhiSum integral_of_newton_polynomial(int i) {
  PhiSum sum;
  for (int n = 0; const double each : newton_polynomial(i)) {
    sum = sum + each / inverse_factorial(n) * phi(n + 1);
    ++n;
  }
  return sum;
}

/// The j-th backward difference of s^n at s = 1.
double difference_of_power(int j, int n) {
  double sum = 0;
  for (int m = 0; m <= j; ++m) sum += binomial(m - j - 1, m) * std::pow(1 - m, n);
  return sum;
}

}  // namespace

Adams::Adams(LinearPart& linear, Expr points, int most_points)
    : points_(points), decay_(linear.function(phi(0))) {
  std::vector<LinearPart::Term> up_to_k;
  for (int i = 0; i <= most_points; ++i) {
    up_to_k.push_back({i == 0 ? points.like(1) : has(i - 1), integral_of_newton_polynomial(i)});
    if (i < most_points) weights_.push_back(linear.weight(up_to_k.back().sum));
  }
  corrector_ = linear.weight(up_to_k);
}

Spectra Adams::prediction(const Spectra& u, const History& history) const {
  // The small terms first, so that their rounding is small too.
  Spectra sum = 0 * u;
  for (std::size_t i = history.size(); i-- > 0;) sum = sum + weights_[i] * history[i];
  return sum + decay_ * u;
}

Adams::History Adams::advanced(const History& history, const Spectra& n) const {
  const Spectra surprise = n - history[0];
  History next = history;
  Spectra higher = 0 * n;
  for (int i = static_cast<int>(history.size()) - 1; i > 0; --i)
    next[i] = higher = higher + has(i) * (history[i] + surprise);
  next[0] = higher + n;
  return next;
}

Adams::History Adams::rescaled(const History& history, Expr ratio) const {
  const auto count = static_cast<int>(history.size());
  History next(count, 0 * history[0]);
  for (int j = 0; j < count; ++j) {
    Expr kept = ratio.like(0);
    for (int i = j; i < count; ++i) {
      // By powers of the ratio, so that nothing cancels if that is tiny.
      const std::vector<double> powers = newton_polynomial(i);
      Expr weight = ratio.like(0);
      for (int n = i; n >= 0; --n)
        weight = weight * ratio + ratio.like(powers[n] * difference_of_power(j, n));
      // A difference that is dropped is a part of all lower ones.
      next[j] = next[j] + where(has(i), weight, -kept) * history[i];
      kept = has(i) * (kept + weight);
    }
  }
  return next;
}

Spectra Adams::highest_difference(const History& history) const {
  Spectra sum = 0 * history[0];
  for (int i = 1; i < std::ssize(history); ++i) sum = sum + (has(i) - has(i + 1)) * history[i];
  return sum;
}

Adams::History Adams::history_of(const Spectra& u, History history) const {
  const auto count = static_cast<int>(history.size());
  std::vector<Spectra> forward{u};
  while (std::ssize(forward) < count) {
    forward.push_back(prediction(forward.back(), history));
    for (int i = count - 2; i >= 0; --i) history[i] = history[i] + history[i + 1];
  }
  for (int i = 1; i < count; ++i) {
    for (int m = count - 1; m >= i; --m) forward[m] = forward[m] - forward[m - 1];
  }
  // The i-th forward difference multiplies binomial(s, i).
  for (int j = 0; j < count; ++j) {
    history[j] = 0 * u;
    for (int i = count - 1; i >= j; --i)
      history[j] = history[j] + binomial(1 - j, i - j) * has(i) * forward[i];
  }
  return history;
}

}  // namespace meshwave::detail
