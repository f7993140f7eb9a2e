#pragma once

// An input file as a tree of values, and the sections that every kind of problem has.
// Every function throws an InputError with the file and line, or the argument, at fault.

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include <meshwave/fields/formula/formula.hpp>
#include <meshwave/io/input/override.hpp>
#include <meshwave/mesh/executor.hpp>

namespace meshwave::detail {

/// An input file with its overrides. Its keys are not yet checked.
struct Document {
  std::filesystem::path file;
  Value root;
  /// An input file that asks for the same run without overrides.
  std::string text;
};

/// `text` is the contents of `file`.
Document parse_document(std::string_view text, const std::filesystem::path& file,
                        const std::vector<Override>& overrides = {});

/// The parameters and definitions, which any number of the file may use.
using NamedFormulas = std::vector<NamedFormula>;

/// Where a run computes.
struct Execution {
  std::string device = "auto";
  ExecutorOptions options{};
  /// These start messages about the device and about the block.
  std::string device_where{};
  std::string block_where{};
};

/// A section that `table` lacks reads as an empty one.
Value section_of(const Value& table, const std::string& name);

NamedFormulas read_named_formulas(const Value& section);
/// The points along one, two or three axes.
std::vector<std::int64_t> read_shape(const Value& mesh, const NamedFormulas& names);
std::uint64_t read_seed(const Value& numerics, const NamedFormulas& names);
Execution read_execution(const Value& section, const NamedFormulas& names);
std::filesystem::path read_directory(const Document& document);

}  // namespace meshwave::detail
