// Usage: key_reference DOCS [--write]
//
// Compares the tables of keys in the folder DOCS with the rows of the schema, or rewrites them. A
// table follows a line such as <!-- keys: numerics, execution -->, which names sections. A topic
// may follow a section's name, as in <!-- keys: scft cell -->.

#include <fstream>
#include <iostream>
#include <sstream>
#include <string>
#include <vector>

#include <fmt/format.h>

#include <meshwave/io/input/input.hpp>
#include <meshwave/io/input/scft_input.hpp>

namespace {

using namespace meshwave::detail;
using schema::Key;

struct Row {
  std::string section;
  const Key* key;

  std::string table() const {
    return key->topic.empty() ? section : fmt::format("{} {}", section, key->topic);
  }
};

std::string name_of(const Key& key) { return std::string(key.name == "*" ? "NAME" : key.name); }

void add_rows(const Key& table, const std::string& section, std::vector<Row>& rows) {
  for (const Key& key : table.type.keys) {
    if (!key.help.empty()) rows.push_back({section, &key});
    add_rows(key, (section.empty() ? "" : section + '.') + name_of(key), rows);
  }
}

std::string default_of(const Key& key) {
  if (!key.otherwise.words.empty()) return fmt::format("{} ", key.otherwise.words);
  if (key.otherwise.is_required || key.name == "*") return "";
  if (key.type.initial.empty())
    throw std::runtime_error(fmt::format("the row of {} gives no default.", key.name));
  return fmt::format("`{}` ", key.type.initial);
}

std::string table_for(const std::string& marker, const std::vector<Row>& rows) {
  const bool has_one_section = marker.find(',') == std::string::npos;
  std::string table = "| Key | Takes | Default | Meaning |\n|---|---|---|---|\n";
  std::istringstream names(marker);
  for (std::string name; std::getline(names >> std::ws, name, ',');) {
    const std::size_t size = table.size();
    for (const Row& row : rows) {
      if (row.table() != name) continue;
      const Key& key = *row.key;
      table += fmt::format("| `{}{}`{} | {} | {}| {} |\n", has_one_section ? "" : row.section + '.',
                           name_of(key), key.resume == schema::Resume::may_change ? " †" : "",
                           key.type.name, default_of(key), key.help);
    }
    if (table.size() == size) throw std::runtime_error("no key belongs to " + name + '.');
  }
  return table;
}

std::string with_new_tables(const std::string& page, const std::vector<Row>& rows) {
  constexpr std::string_view opening = "<!-- keys: ";
  constexpr std::string_view closing = "<!-- end of keys -->";
  std::string result;
  std::istringstream lines(page);
  for (std::string line; std::getline(lines, line);) {
    result += line + '\n';
    if (!line.starts_with(opening)) continue;
    result += table_for(line.substr(opening.size(), line.rfind(" -->") - opening.size()), rows);
    while (std::getline(lines, line) && line.starts_with('|')) continue;
    if (line != closing) throw std::runtime_error(fmt::format("a table lacks {}.", closing));
    result += line + '\n';
  }
  return result;
}

void check_pages(const std::filesystem::path& docs, bool writes) {
  std::string pages;
  for (const auto& [name, format] :
       {std::pair{"input-file.md", &pde_format()}, std::pair{"scft-input.md", &scft_format()}}) {
    std::vector<Row> rows;
    add_rows(format->root, "", rows);
    const std::string page = read_text(docs / name);
    const std::string wanted = with_new_tables(page, rows);
    if (page != wanted && !(writes && std::ofstream(docs / name) << wanted << std::flush)) {
      throw std::runtime_error(
          fmt::format("{} differs from the schema. Build the target update_key_reference.", name));
    }
    // A row that both kinds of problem have needs to be only on the first page.
    pages += wanted;
    for (const Row& row : rows) {
      if (pages.find(fmt::format("| {} |\n", row.key->help)) != std::string::npos) continue;
      throw std::runtime_error(fmt::format("{} has no table for <!-- keys: {} -->, which has {}.",
                                           name, row.table(), row.key->name));
    }
  }
}

}  // namespace

int main(int argc, char** argv) {
  try {
    if (argc < 2) throw std::runtime_error("usage: key_reference DOCS [--write]");
    check_pages(argv[1], argc > 2 && std::string_view(argv[2]) == "--write");
    return 0;
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
