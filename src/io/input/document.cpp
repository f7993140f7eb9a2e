#include <limits>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <meshwave/io/input/conversions.hpp>
#include <meshwave/io/input/document.hpp>
#include <meshwave/io/input/toml_parser.hpp>
#include <meshwave/io/text.hpp>
#include <meshwave/mesh/error.hpp>

namespace meshwave::detail {
namespace {

constexpr std::int64_t most_points_per_axis = std::numeric_limits<std::int32_t>::max();
constexpr std::int64_t most_threads = 4096;

/// 256, "32x8" or [32, 8].
BlockSize read_block(const Value& block, const NamedFormulas& names) {
  std::vector<std::string> sizes;
  if (block.kind == Value::Kind::text) {
    sizes.push_back(lower_case(trimmed(block.text)));
  } else {
    for (const Value& size : as_list(block)) {
      sizes.push_back(std::to_string(as_whole(size, names, 1, most_points_per_axis)));
    }
  }
  try {
    return BlockSize::parse(fmt::format("{}", fmt::join(sizes, "x")));
  } catch (const InputError& error) {
    block.refuse(error.what());
  }
}

}  // namespace

Document parse_document(std::string_view text, const std::filesystem::path& file,
                        const std::vector<Override>& overrides) {
  Document document{file, parse_toml(text, file.string()), std::string(text)};
  apply_overrides(document.root, overrides);
  // The file's own text keeps its comments, so it is rewritten only if it has to be.
  if (!overrides.empty()) document.text = to_toml_file(document.root);
  return document;
}

Value section_of(const Value& table, const std::string& name) {
  if (const Value* section = table.find(name)) return *section;
  return {.name = name, .key = table.key_of(name), .origin = table.origin};
}

NamedFormulas read_named_formulas(const Value& section) {
  NamedFormulas names;
  for (const Value& entry : section.children) {
    names.push_back({entry.name, as_formula_or_vector(entry)});
  }
  return names;
}

std::vector<std::int64_t> read_shape(const Value& mesh, const NamedFormulas& names) {
  const Value& shape = mesh.require("shape", "[128, 128]");
  std::vector<std::int64_t> points;
  for (const Value& along : as_list(shape)) {
    points.push_back(as_whole(along, names, 1, most_points_per_axis));
  }
  if (points.empty() || points.size() > 3) {
    shape.refuse_as_not("the points along one, two or three axes");
  }
  return points;
}

std::uint64_t read_seed(const Value& numerics, const NamedFormulas& names) {
  const Value* seed = numerics.find("seed");
  return seed != nullptr ? as_whole(*seed, names, 0, std::numeric_limits<std::int64_t>::max()) : 0;
}

Execution read_execution(const Value& section, const NamedFormulas& names) {
  Execution execution;
  if (const Value* device = section.find("device")) {
    execution.device = lower_case(trimmed(as_text(*device)));
    execution.device_where = device->where();
  }
  if (const Value* threads = section.find("threads")) {
    execution.options.threads = static_cast<int>(as_whole(*threads, names, 1, most_threads));
  }
  if (const Value* block = section.find("block")) {
    execution.options.launch.block = read_block(*block, names);
    execution.block_where = block->where();
  }
  return execution;
}

std::filesystem::path read_directory(const Document& document) {
  const Value output = section_of(document.root, "output");
  const Value* directory = output.find("directory");
  return directory != nullptr ? as_text(*directory) : document.file.stem().string() + ".out";
}

}  // namespace meshwave::detail
