#include <algorithm>
#include <fstream>
#include <set>
#include <system_error>

#include <fmt/format.h>

#include <meshwave/io/input/input_record.hpp>
#include <meshwave/io/input/toml_parser.hpp>

namespace meshwave::detail {
namespace {

constexpr std::string_view signature = "# The input as run by meshwave";

}  // namespace

std::string input_record(std::string_view text) {
  return fmt::format("{} " MESHWAVE_VERSION ".\n{}", signature, bare_input(text));
}

bool is_input_record(std::string_view text) { return text.starts_with(signature); }

bool holds_input_record(const std::filesystem::path& file) {
  std::error_code unreachable;
  if (!std::filesystem::is_regular_file(file, unreachable)) return false;
  std::string start(signature.size(), '\0');
  std::ifstream(file).read(start.data(), std::ssize(start));
  return is_input_record(start);
}

std::string_view bare_input(std::string_view text) {
  return is_input_record(text) ? text.substr(text.find('\n') + 1) : text;
}

bool has_comments_of(std::string_view text, std::string_view other) {
  std::set<std::string_view> comments;
  for (const TomlComment& comment : comments_in(text)) comments.insert(comment.text);
  return std::ranges::all_of(comments_in(bare_input(other)),
                             [&](const TomlComment& each) { return comments.contains(each.text); });
}

}  // namespace meshwave::detail
