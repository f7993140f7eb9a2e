// A formula as a sum of linear terms, and the limits on its growth.

#include <algorithm>
#include <cmath>
#include <utility>

#include <fmt/core.h>

#include <meshwave/fields/formula/linear_form.hpp>
#include <meshwave/mesh/error.hpp>

namespace meshwave::detail {
namespace {

/// "2*", "I*", "(1 + 2*I)*" or nothing, for a coefficient whose leading part is positive.
std::string factor_text(std::complex<double> c) {
  const auto times = [](double value) { return value == 1 ? "" : fmt::format("{:.12g}*", value); };
  if (c.imag() == 0) return times(c.real());
  if (c.real() == 0) return times(c.imag()) + "I*";
  return fmt::format("({:.12g} {} {}I)*", c.real(), c.imag() < 0 ? '-' : '+',
                     times(std::abs(c.imag())));
}

bool has_operator_outside_brackets(std::string_view text) {
  int depth = 0;
  for (const char c : text) {
    depth += c == '(' || c == '[' ? 1 : c == ')' || c == ']' ? -1 : 0;
    if (depth == 0 && std::string_view("+-*/").find(c) != std::string_view::npos) return true;
  }
  return false;
}

}  // namespace

LinearForm::LinearForm(ComplexExpr atom, std::string_view text, int field) {
  const Derivative none;
  const ComplexExpr one = atom.like(1);
  if (is_parametric(atom)) {
    add({atom, none, one, "", no_field});
  } else {
    add({one, none, atom, text, field});
  }
}

void LinearForm::add(const Term& term) {
  const auto [entry, is_new] =
      terms_.try_emplace({term.atom.re.id, term.atom.im.id, term.field, term.derivative}, term);
  if (!is_new) entry->second.coefficient = entry->second.coefficient + term.coefficient;
  if (entry->second.coefficient.constant() == 0.0) terms_.erase(entry);
}

void LinearForm::add(const LinearForm& other, double sign) {
  for (Term term : other.terms()) {
    term.coefficient = sign * term.coefficient;
    add(term);
  }
}

void LinearForm::scale(ComplexExpr factor) {
  for (auto [key, term] : std::exchange(terms_, {})) {
    term.coefficient = term.coefficient * factor;
    add(term);
  }
}

void LinearForm::differentiate(const Derivative& derivative) {
  for (auto [key, term] : std::exchange(terms_, {})) {
    if (term.atom.is_uniform()) {
      term.coefficient = term.coefficient * term.atom.re.graph->on_constants(derivative);
    } else {
      term.derivative = derivative * term.derivative;
    }
    add(term);
  }
}

void LinearForm::name_component(std::string_view text, const std::string& component) {
  for (auto& [key, term] : terms_) {
    if (term.text.data() == text.data() && term.text.size() == text.size())
      term.component = component;
  }
}

LinearForm LinearForm::only(const std::function<bool(const Term&)>& wanted) const {
  LinearForm part = *this;
  std::erase_if(part.terms_, [&](const auto& entry) { return !wanted(entry.second); });
  return part;
}

std::string LinearForm::to_string(const Term& term) {
  std::string text(term.text.empty() ? "1" : term.text);
  if (!term.component.empty()) {
    const bool is_whole = !has_operator_outside_brackets(text);
    text = fmt::format(fmt::runtime(is_whole ? "{}.{}" : "({}).{}"), text, term.component);
  }
  std::string calls;
  std::size_t depth = 0;
  const auto wrap = [&](std::string_view name, int times) {
    for (int i = 0; i < times; ++i, ++depth) calls = fmt::format("{}({}", name, calls);
  };
  const Derivative& derivative = term.derivative;
  for (const int index : derivative.symbols) wrap(term.atom.re.graph->symbol(index).name, 1);
  // An atom that was made for inv_laplacian would read back as its terms without that.
  const bool is_series =
      term.atom.re.node().kind == Kind::as_series || term.atom.im.node().kind == Kind::as_series;
  const bool has_cancelled = derivative.removes_mean || (is_series && derivative.is_local());
  const int inverses = std::max(has_cancelled ? 1 : 0, -derivative.laplacians);
  wrap("inv_laplacian", inverses);
  wrap("laplacian", inverses + derivative.laplacians);
  wrap("dz", derivative.order[2]);
  wrap("dy", derivative.order[1]);
  wrap("dx", derivative.order[0]);
  return calls + text + std::string(depth, ')');
}

std::string LinearForm::to_string() const {
  constexpr std::size_t longest = 1'000'000;
  std::string text;
  for (const Term& term : terms()) {
    if (text.size() > longest) return text + " + ...";
    const auto [re, im] = term.coefficient;
    const std::complex c(re.graph->value_of(re.id), im.graph->value_of(im.id));
    const bool is_negative = (c.real() != 0 ? c.real() : c.imag()) < 0;
    text += text.empty() ? (is_negative ? "-" : "") : (is_negative ? " - " : " + ");
    const std::string factor = factor_text(is_negative ? -c : c);
    if (term.text.empty()) {
      text += factor.empty() ? "1" : factor.substr(0, factor.size() - 1);
    } else {
      text += factor + to_string(term);
    }
  }
  return text.empty() ? "0" : text;
}

void ExpansionLimits::count_terms(const Formula& formula, const Syntax& syntax, std::size_t terms) {
  terms_ += terms;
  if (const std::string reason = excess(); !reason.empty()) refuse(formula, syntax.text, reason);
}

void ExpansionLimits::count_derivatives(const Formula& formula, const Syntax& syntax,
                                        const LinearForm& form) {
  for (const LinearForm::Term& term : form.terms()) derivatives_.insert(term.derivative);
  count_terms(formula, syntax, 0);
}

void ExpansionLimits::count_term(const Derivative& derivative) {
  ++terms_;
  derivatives_.insert(derivative);
  if (const std::string reason = excess(); !reason.empty()) throw InputError(reason);
}

std::string ExpansionLimits::excess() const {
  constexpr std::size_t most_terms = 2'000'000;
  constexpr std::size_t most_derivatives = 1000;
  if (derivatives_.size() > most_derivatives) {
    return fmt::format(
        "written out, the formulas hold over {} different derivatives. Put a long product of them "
        "into the symbol of one operator.",
        most_derivatives);
  }
  if (terms_ <= most_terms) return "";
  return fmt::format(
      "writing the formulas out takes over {} terms. Shorten the sums, or use them less often.",
      most_terms);
}

}  // namespace meshwave::detail
