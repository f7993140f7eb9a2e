#include <string>
#include <vector>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <meshwave/io/input/input.hpp>
#include <meshwave/io/input/input_changes.hpp>
#include <meshwave/io/input/scft_input.hpp>

namespace meshwave::detail {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

/// A stage repeats keys that have their help elsewhere.
void expect_complete_rows(const schema::Key& table, bool is_of_stage = false) {
  for (const schema::Key& key : table.type.keys) {
    if (!key.refusal.empty() || key.name == "scft") continue;
    EXPECT_EQ(find_key(table, key.name), &key) << key.name << " has two rows";
    EXPECT_TRUE(key.type.read || !key.type.keys.empty()) << "nothing reads " << key.name;
    EXPECT_TRUE(!key.help.empty() || !key.type.keys.empty() || key.name == "*" || is_of_stage)
        << key.name << " has no help";
    expect_complete_rows(key, is_of_stage || key.name == "stages");
  }
}

TEST(Schema, EveryKeyHasOneRowThatReadsAndDescribesIt) {
  expect_complete_rows(pde_format().root);
  expect_complete_rows(scft_format().root);
}

TEST(Schema, EachTableOfTheSameKindStartsFromTheDefaults) {
  const Input input = read_pde_keys(parse_document(R"(
    mesh = {shape = 8, length = 1}
    time = {end = 1, step = 1}
    operators = {F = {symbol = "1/k2", at_zero = 0}, G = {symbol = "k2"}}
    fields.a = {type = "complex", initial = 0, rhs = 0, noise = {variance = 1, conserved = true}}
    fields.b = {initial = 0, rhs = 0, noise = {variance = 1}}
    fields.c = {initial = 0, rhs = 0})",
                                                   "in.toml"));
  const std::vector<Equation>& equations = input.problem.equations;
  EXPECT_EQ(equations.at(1).type, FieldType::real);
  EXPECT_TRUE(equations.at(1).noise && !equations.at(1).noise->is_conserved);
  EXPECT_FALSE(equations.at(2).noise);
  EXPECT_FALSE(input.problem.operators.at(1).at_zero);
}

TEST(Schema, TheRowsSayWhatMayDifferOnResuming) {
  const std::pair<const char*, const char*> alike[] = {
      {"time.end = 1\nexecution.threads = 2", "time.end = 2"},
      {"mesh.boundary.y = 'Neumann'", "mesh.boundary.y = 'neumann'"},
      {"fields.u.initial = {file = 'a', fit = 'tile'}", "fields.u.initial.file = 'b'"},
      {"scft = {memory = 'low', phase = 'BCC'}", "scft.phase = 'bcc'"},
      {"scft.external.A.file = 'a'", "scft.external.A.file = 'b'"}};
  for (const auto& [now, was] : alike) EXPECT_NO_THROW(require_same_problem(now, was, "")) << now;

  const std::array<const char*, 3> unlike[] = {
      {"parameters.type = 'A'", "parameters.type = 'a'", "parameters.type was"},
      {"fields.u.initial.file = 'a'", "fields.u.initial = {file = 'a', fit = 'tile'}", "fit was"},
      {"diagnostics = {a = 1, b = 1}", "diagnostics = {b = 1, a = 1}", "another order"},
      {"scft.external.file = 'x'", "scft.external.file = 'y'", "scft.external.file was"},
      {"scft.history = 1", "scft.history = 2", "scft.history was 2, and is now 1"}};
  for (const auto& texts : unlike) {
    EXPECT_THAT([&] { require_same_problem(texts[0], texts[1], ""); },
                ThrowsMessage<InputError>(HasSubstr(texts[2])));
  }
}

}  // namespace
}  // namespace meshwave::detail
