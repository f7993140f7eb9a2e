#include <algorithm>
#include <charconv>
#include <cmath>
#include <optional>

#include <fmt/format.h>

#include <meshwave/io/pscf/tokens.hpp>

namespace meshwave::detail {
namespace {

bool is_blank(char c) { return c == ' ' || (c >= '\t' && c <= '\r'); }
bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool starts_comment(std::string_view text) {
  return text.starts_with('#') || text.starts_with("//");
}

std::string_view without_plus(std::string_view text) {
  return text.starts_with('+') && !text.starts_with("+-") ? text.substr(1) : text;
}

std::optional<double> parse_c_number(std::string_view text) {
  double value = 0;
  const auto [stop, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (stop != text.data() + text.size()) return std::nullopt;
  const bool is_tiny =
      error == std::errc::result_out_of_range && text.find('-', 1) != std::string_view::npos;
  if (is_tiny || (error == std::errc() && std::isfinite(value))) return value;
  return std::nullopt;
}

/// Fortran writes D for E, and leaves the letter out to make room for a third digit.
std::optional<double> parse_fortran_number(std::string_view text) {
  std::string plain(text);
  if (const std::size_t letter = plain.find_first_of("dD"); letter != std::string::npos) {
    plain[letter] = 'e';
  } else if (plain.size() > 5 && plain.find('.') != std::string::npos &&
             plain.find_last_of("+-") == plain.size() - 4) {
    plain.insert(plain.size() - 4, 1, 'e');
  }
  return parse_c_number(plain);
}

}  // namespace

std::string Token::where() const { return fmt::format("{}:{}", file, line); }

bool Token::starts_like_a_number() const {
  return !text.empty() && (is_digit(text[0]) || text[0] == '-' || text[0] == '+' || text[0] == '.');
}

void Token::fail(std::string_view message) const {
  throw InputError(fmt::format("{}: {}", where(), message));
}

void Token::fail_expecting(std::string_view what, std::string_view advice) const {
  fail(fmt::format("expected {}, but {}.{}", what,
                   text.empty() ? "the file ends" : fmt::format("found \"{}\"", brief()), advice));
}

double Token::real(std::string_view what) const {
  if (const auto value = parse_c_number(without_plus(text))) return *value;
  if (const auto value = parse_fortran_number(without_plus(text))) return *value;
  fail_expecting(fmt::format("a finite number for {}", what));
}

int Token::whole(std::string_view what, int least, int most) const {
  const std::string_view digits = without_plus(text);
  int value = 0;
  const auto [stop, error] = std::from_chars(digits.data(), digits.data() + digits.size(), value);
  if (error == std::errc() && stop == digits.data() + digits.size() && value >= least &&
      value <= most) {
    return value;
  }
  if (least == most) fail_expecting(fmt::format("{} for {}", least, what));
  const bool limit_matters = most != largest || error == std::errc::result_out_of_range;
  fail_expecting(fmt::format("a whole number from {} {} for {}", least,
                             limit_matters ? fmt::format("to {}", most) : "up", what));
}

Tokens::Tokens(std::string_view text, std::string_view file) : rest_(text), file_(file) {
  constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";
  if (rest_.starts_with(byte_order_mark)) rest_.remove_prefix(byte_order_mark.size());
}

void Tokens::skip_blanks() {
  while (!rest_.empty()) {
    if (is_blank(rest_[0])) {
      // The file's end belongs to its last line.
      line_ += rest_[0] == '\n' && rest_.size() > 1 ? 1 : 0;
      rest_.remove_prefix(1);
    } else if (starts_comment(rest_)) {
      rest_.remove_prefix(std::min(rest_.find('\n'), rest_.size()));
    } else {
      return;
    }
  }
}

Token Tokens::peek() {
  skip_blanks();
  std::size_t size = 0;
  while (size < rest_.size() && !is_blank(rest_[size])) ++size;
  return {rest_.substr(0, size), file_, line_};
}

Token Tokens::peek_part() {
  skip_blanks();
  const auto is_bracket = [](char c) {
    return std::string_view("{}[]()").find(c) != std::string_view::npos;
  };
  std::size_t size = 0;
  while (size < rest_.size() && !is_blank(rest_[size]) && !is_bracket(rest_[size]) &&
         !starts_comment(rest_.substr(size))) {
    ++size;
  }
  return {rest_.substr(0, std::max<std::size_t>(size, 1)), file_, line_};
}

Token Tokens::take(const Token& token) {
  rest_.remove_prefix(token.text.size());
  return token;
}

bool Tokens::skip(std::string_view word) {
  const Token token = peek();
  if (token.text == word) take(token);
  return token.text == word;
}

Token Tokens::expect(std::string_view word) {
  const Token token = next();
  if (token.text != word) token.fail_expecting(fmt::format("\"{}\"", word));
  return token;
}

}  // namespace meshwave::detail
