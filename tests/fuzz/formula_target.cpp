#include <algorithm>
#include <array>
#include <string>

#include <meshwave/mesh/error.hpp>
#include <meshwave/solvers/pde/stepping.hpp>

#include "fuzz/targets.hpp"

namespace {

using namespace meshwave;

/// The length chooses the mesh, so that a mutation can reach each.
const Mesh& mesh_for(std::string_view text) {
  static const MeshExecutor cpu("cpu");
  static const std::array meshes{
      Mesh(cpu, {.points = {8, 6, 5}}), Mesh(cpu, {.points = {8}}),
      Mesh(cpu, {.points = {8, 6}, .boundary = {Boundary::periodic, Boundary::neumann}})};
  return meshes.at(text.size() % meshes.size());
}

PdeProblem problem_from(std::string_view text) {
  std::array<std::string, 5> lines{"", "u^2", "grad(u)", "1/(1 + k2)", "0"};
  for (std::string& line : lines) {
    if (text.empty()) break;
    line = text.substr(0, text.find('\n'));
    text.remove_prefix(std::min(line.size() + 1, text.size()));
  }
  return {.parameters = {{"κ", {"0.5"}}},
          .definitions = {{"a", {lines[1]}}, {"b", {lines[2]}}},
          .operators = {{"G", {lines[3]}}},
          .equations = {{"u", FieldType::real, {lines[4]}, {"0"}},
                        {"v", FieldType::vector, {"0"}, {"0"}},
                        {"w", FieldType::complex, {"0"}, {lines[0]}}},
          .method = Method::etd1,
          .dealias = Dealias::automatic};
}

}  // namespace

bool try_formulas(std::string_view text) {
  try {
    const Mesh& mesh = mesh_for(text);
    const PdeProblem problem = problem_from(text);
    const detail::CompiledProblem compiled(mesh, problem,
                                           detail::choose_stepping(mesh, problem, 0x1p-52));
    return true;
  } catch (const InputError&) {
    return false;
  }
}
