// From the text of a formula to postfix steps, and messages that point into it.

#pragma once

#include <string>
#include <string_view>
#include <vector>

#include <meshwave/fields/formula/formula.hpp>

namespace meshwave::detail {

/// One step of a formula in postfix order, which lets long sums be walked without recursion.
struct Syntax {
  /// A name takes its subscripts. The steps of the summand follow a sum, and `number` counts them.
  enum class Kind { number, name, call, negate, binary, vector, component, sum };

  Kind kind;
  /// The name, the component's letters, a sum's index, or the operator: + - * / ^ < <= > >= == !=
  std::string_view word;
  /// All of the formula that this step stands for.
  std::string_view text;
  double number = 0;
  /// How many of the values before it this step takes.
  int argument_count = 0;

  bool is_sum() const { return kind == Kind::binary && (word == "+" || word == "-"); }
};

/// The result points into `formula.text`.
/// @throws InputError
std::vector<Syntax> parse(const Formula& formula);

/// Whether a formula would read `text` as one name.
bool is_name(std::string_view text);

/// "A[0,1]" for the member of a family, and "A" for that name of a member.
std::string member_name(std::string_view family, const std::vector<int>& subscripts);
inline std::string_view family_of(std::string_view name) { return name.substr(0, name.find('[')); }

/// `message`, after the place of the formula.
std::string message_about(const Formula& formula, std::string_view message);
/// Throws InputError with that, above the formula with `part` of it underlined.
[[noreturn]] void refuse(const Formula& formula, std::string_view part, std::string_view message);
/// The same for what concerns no one part.
[[noreturn]] void refuse(const Formula& formula, std::string_view message);

}  // namespace meshwave::detail
