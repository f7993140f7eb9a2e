// From the text of a formula to postfix steps, and messages that point into it.

#include <algorithm>
#include <array>
#include <charconv>
#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <meshwave/fields/formula/parser.hpp>
#include <meshwave/mesh/error.hpp>

namespace meshwave::detail {
namespace {

/// Both far above real use, and low enough that neither the stack nor the user's patience runs out.
constexpr int deepest_nesting = 200;
constexpr std::size_t longest_formula = 1'000'000;

/// A number, a name or a symbol in a formula.
struct Lexeme {
  /// As it was typed. Empty at the end.
  std::string_view text;
  /// What a symbol means. Empty for all else.
  std::string_view symbol{};
  bool is_number = false;
  double number = 0;
};

bool is_digit(char c) { return c >= '0' && c <= '9'; }
/// Of a character in UTF-8.
bool is_continuation_byte(char c) { return (static_cast<unsigned char>(c) & 0xc0) == 0x80; }

/// The first character of `text`, which in UTF-8 may be several bytes.
std::string_view first_character(std::string_view text) {
  std::size_t size = 1;
  while (size < text.size() && is_continuation_byte(text[size])) ++size;
  return text.substr(0, size);
}

bool is_letter(std::string_view character) {
  const char c = character[0];
  if ((c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_') return true;
  // UTF-8 sorts as the characters do. These are the alphabets, and the subscripts.
  const auto within = [&](std::string_view first, std::string_view last) {
    return character >= first && character <= last;
  };
  return character == "µ" || character == "ℏ" || within("₀", "ₜ") || within("ぁ", "힣") ||
         (within("À", "ῼ") && character != "×" && character != "÷" && character != "ˆ");
}

std::size_t name_length(std::string_view text) {
  std::size_t size = 0;
  while (size < text.size()) {
    const std::string_view next = first_character(text.substr(size));
    if (!is_letter(next) && (size == 0 || !is_digit(next[0]))) break;
    size += next.size();
  }
  return size;
}

/// Each symbol as it may be typed or pasted, and what it means. Longer spellings come first.
constexpr std::array<std::pair<std::string_view, std::string_view>, 29> symbols{
    {{"**", "^"}, {"<=", "<="}, {">=", ">="}, {"==", "=="}, {"!=", "!="}, {"+", "+"},
     {"-", "-"},  {"*", "*"},   {"/", "/"},   {"^", "^"},   {"<", "<"},   {">", ">"},
     {"(", "("},  {")", ")"},   {",", ","},   {"[", "["},   {"]", "]"},   {".", "."},
     {"−", "-"},  {"–", "-"},   {"×", "*"},   {"·", "*"},   {"⋅", "*"},   {"≤", "<="},
     {"≥", ">="}, {"≠", "!="},  {"∗", "*"},   {"÷", "/"},   {"ˆ", "^"}}};

std::string_view advice_for(std::string_view character) {
  if (character == "=") return " Write only the right-hand side, or compare with ==.";
  if (character == "{" || character == "}") return " Group with ( ).";
  if (character == "&" || character == "|")
    return R"( Multiply tests for "and"; use max for "or", and abs for |u|.)";
  if (character == "²" || character == "³") return " Write powers with ^.";
  if (character == "∇" || character == "∂" || character == "'")
    return " Write dx(u) or laplacian(u).";
  if (character >= "‘" && character <= "„") return " Remove the curly quotes.";
  if (character >= "‐" && character <= "―") return " For a minus, write -.";
  if ((character >= "\u2000" && character <= "\u200f") || character == "\ufeff")
    return " It is an invisible character. Type this part again.";
  return "";
}

std::size_t space_length(std::string_view text) {
  for (const std::string_view space : {" ", "\t", "\r", "\n", "\u00a0", "\u2009", "\u202f"}) {
    if (text.starts_with(space)) return space.size();
  }
  return 0;
}

/// @throws InputError for a character that has no meaning, or a number that is out of range.
Lexeme first_lexeme(const Formula& formula, std::string_view rest) {
  if (rest.empty()) return {rest};
  if (is_digit(rest[0]) || (rest[0] == '.' && rest.size() > 1 && is_digit(rest[1]))) {
    double number = 0;
    const auto [end, error] = std::from_chars(rest.data(), rest.data() + rest.size(), number);
    const std::string_view text = rest.substr(0, end - rest.data());
    if (error != std::errc()) refuse(formula, text, "this number is beyond double precision.");
    return {text, "", true, number};
  }
  if (const std::size_t size = name_length(rest); size > 0) return {rest.substr(0, size)};
  for (const auto& [typed, meaning] : symbols) {
    if (rest.starts_with(typed)) return {rest.substr(0, typed.size()), meaning};
  }
  const std::string_view character = first_character(rest);
  refuse(formula, character,
         fmt::format("\"{}\" has no meaning in a formula.{}", character, advice_for(character)));
}

class Parser {
 public:
  explicit Parser(const Formula& formula) : formula_(formula), rest_(formula.text) {}

  std::vector<Syntax> parse() && {
    if (rest_.size() > longest_formula) {
      refuse(formula_,
             fmt::format("the formula is over {} bytes long. Shorten it.", longest_formula));
    }
    advance();
    if (token_.text.empty()) refuse(formula_, "the formula is empty. For nothing, write \"0\".");
    comparison();
    if (!token_.text.empty()) refuse_token();
    return std::move(steps_);
  }

 private:
  void advance() {
    consumed_to_ = token_.text.data() + token_.text.size();
    while (const std::size_t size = space_length(rest_)) rest_.remove_prefix(size);
    token_ = first_lexeme(formula_, rest_);
    rest_.remove_prefix(token_.text.size());
  }

  bool accept(std::string_view symbol) {
    if (token_.symbol != symbol) return false;
    advance();
    return true;
  }

  bool at_comparison() const {
    return token_.symbol.find_first_of("<>=") != std::string_view::npos;
  }

  void emit(Syntax::Kind kind, std::string_view word, const char* start, int arguments) {
    steps_.push_back({kind, word, {start, consumed_to_}, 0, arguments});
  }

  /// Parses the right operand of the operator that is the current token.
  void finish_binary(const char* start, void (Parser::*parse_operand)()) {
    const std::string_view symbol = token_.symbol;
    advance();
    (this->*parse_operand)();
    emit(Syntax::Kind::binary, symbol, start, 2);
  }

  void comparison() {
    const char* const start = token_.text.data();
    sum();
    if (at_comparison()) finish_binary(start, &Parser::sum);
    if (at_comparison()) {
      refuse(formula_, token_.text,
             "comparisons do not chain. For a < x < b, write (a < x)*(x < b).");
    }
  }

  void sum() {
    const char* const start = token_.text.data();
    // A leading minus takes the whole product, which has the same value and reads better in parts.
    const bool is_negative = accept("-");
    product();
    if (is_negative) emit(Syntax::Kind::negate, "-", start, 1);
    while (token_.symbol == "+" || token_.symbol == "-") finish_binary(start, &Parser::product);
  }

  void product() {
    const char* const start = token_.text.data();
    factor();
    while (token_.symbol == "*" || token_.symbol == "/") finish_binary(start, &Parser::factor);
  }

  void factor() {
    if (++depth_ > deepest_nesting) {
      refuse(
          formula_, token_.text,
          fmt::format("this is nested over {} deep. Name its parts in [define].", deepest_nesting));
    }
    const char* const start = token_.text.data();
    if (accept("-")) {
      factor();
      emit(Syntax::Kind::negate, "-", start, 1);
    } else if (accept("+")) {
      factor();
    } else {
      operand();
      while (accept(".")) component(start);
      if (token_.symbol == "^") finish_binary(start, &Parser::factor);
    }
    --depth_;
  }

  void component(const char* start) {
    const std::string_view letter = token_.text;
    if (letter.empty() || letter.size() > 2 ||
        letter.find_first_not_of("xyz") != std::string_view::npos) {
      refuse(formula_, letter, "only x, y or z can follow the point, as in u.x or T.xy.");
    }
    advance();
    emit(Syntax::Kind::component, letter, start, 1);
  }

  /// Up to and with the bracket that closes `bracket`.
  int list(std::string_view bracket) {
    int items = 0;
    for (bool more = token_.symbol != closer_of(bracket); more; more = accept(",")) {
      comparison();
      ++items;
    }
    close(bracket);
    return items;
  }

  static std::string_view closer_of(std::string_view bracket) { return bracket == "(" ? ")" : "]"; }

  void operand() {
    const Lexeme first = token_;
    const char* const start = first.text.data();
    if (accept("(")) {
      const std::size_t place = steps_.size();
      comparison();
      close(first.text);
      const bool is_one_sum =
          steps_[place].kind == Syntax::Kind::sum &&
          steps_[place].number == static_cast<double>(steps_.size() - place - 1);
      (is_one_sum ? steps_[place] : steps_.back()).text = {start, consumed_to_};
      return;
    }
    if (accept("[")) {
      const int components = list(first.text);
      return emit(Syntax::Kind::vector, "[", start, components);
    }
    if (first.text.empty())
      refuse(formula_, first.text, "the formula ends where a value is needed.");
    if (!first.symbol.empty()) {
      refuse(formula_, first.text, fmt::format("a value is needed before \"{}\".", first.text));
    }
    advance();
    const std::string_view bracket = token_.text;
    if (first.is_number) {
      steps_.push_back({Syntax::Kind::number, first.text, first.text, first.number});
    } else if (!accept("(")) {
      const int subscripts = accept("[") ? list(bracket) : 0;
      emit(Syntax::Kind::name, first.text, start, subscripts);
    } else if (first.text == "sum" && is_name(token_.text) && comma_follows()) {
      sum_over_index(start, bracket);
    } else {
      const int arguments = list(bracket);
      emit(Syntax::Kind::call, first.text, start, arguments);
    }
  }

  bool comma_follows() const {
    const std::size_t next = rest_.find_first_not_of(" \t\r\n");
    return next != std::string_view::npos && rest_[next] == ',';
  }

  void sum_over_index(const char* start, std::string_view bracket) {
    const std::size_t place = steps_.size();
    steps_.push_back({Syntax::Kind::sum, token_.text, {}});
    advance();
    advance();
    comparison();
    close(bracket);
    steps_[place].text = {start, consumed_to_};
    steps_[place].number = static_cast<double>(steps_.size() - place - 1);
  }

  void close(std::string_view bracket) {
    if (token_.text.empty())
      refuse(formula_, bracket,
             fmt::format(R"(this "{}" is never closed. Add a "{}".)", bracket, closer_of(bracket)));
    if (!accept(closer_of(bracket))) refuse_token();
  }

  /// For a token that follows a whole value, and is no operator.
  [[noreturn]] void refuse_token() const {
    if (token_.symbol == ")" || token_.symbol == "]")
      refuse(formula_, token_.text,
             fmt::format("this \"{}\" closes nothing. Remove it.", token_.text));
    if (token_.symbol == "[")
      refuse(formula_, token_.text, "to take a component, write u.x. To multiply, write *.");
    if (token_.symbol == ",") {
      refuse(formula_, token_.text,
             "a comma only separates arguments. Write decimals with a point.");
    }
    const bool follows_digit = token_.text.data() == consumed_to_ && is_digit(consumed_to_[-1]);
    if (follows_digit && (token_.text == "D" || token_.text == "d")) {
      refuse(formula_, token_.text, "write an exponent with e, as in 1e-3. To multiply, write *.");
    }
    refuse(formula_, token_.text,
           fmt::format("an operator is missing before \"{}\". To multiply, write *.", token_.text));
  }

  const Formula& formula_;
  std::string_view rest_;
  Lexeme token_;
  const char* consumed_to_ = nullptr;
  int depth_ = 0;
  std::vector<Syntax> steps_;
};

std::size_t columns(std::string_view text) {
  return text.size() - std::ranges::count_if(text, is_continuation_byte);
}

}  // namespace

std::vector<Syntax> parse(const Formula& formula) { return Parser(formula).parse(); }

bool is_name(std::string_view text) { return !text.empty() && name_length(text) == text.size(); }

std::string member_name(std::string_view family, const std::vector<int>& subscripts) {
  if (subscripts.empty()) return std::string(family);
  return fmt::format("{}[{}]", family, fmt::join(subscripts, ","));
}

std::string message_about(const Formula& formula, std::string_view message) {
  return fmt::format("{}: {}", formula.where.empty() ? "formula" : formula.where, message);
}

void refuse(const Formula& formula, std::string_view message) {
  throw InputError(message_about(formula, message));
}

void refuse(const Formula& formula, std::string_view part, std::string_view message) {
  constexpr std::size_t context = 40;
  const std::string& text = formula.text;
  const auto at = static_cast<std::size_t>(part.data() - text.data());
  std::size_t from = at - std::min(at, context);
  std::size_t to = std::min(at + std::min(part.size(), context) + context, text.size());
  while (from > 0 && is_continuation_byte(text[from])) --from;
  while (to < text.size() && is_continuation_byte(text[to])) ++to;

  std::string shown = text.substr(from, to - from);
  std::ranges::replace_if(shown, [](unsigned char c) { return c < ' '; }, ' ');
  const std::string_view cut = from > 0 ? "..." : "";
  const std::size_t indent = cut.size() + columns(shown.substr(0, at - from));
  const std::size_t marks = std::max<std::size_t>(columns(part.substr(0, to - at)), 1);
  refuse(formula,
         fmt::format("{}\n    {}{}{}\n    {}{}", message, cut, shown, to < text.size() ? "..." : "",
                     std::string(indent, ' '), std::string(marks, '^')));
}

}  // namespace meshwave::detail
