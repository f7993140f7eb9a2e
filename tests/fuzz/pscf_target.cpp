#include <stdexcept>
#include <string>

#include <meshwave/io/pscf/command_file.hpp>
#include <meshwave/io/pscf/field_file.hpp>
#include <meshwave/io/pscf/field_store.hpp>

#include "fuzz/targets.hpp"

namespace {

using namespace meshwave;
using namespace meshwave::detail;

bool holds(std::string_view text, std::string_view word) {
  return text.find(word) != std::string_view::npos;
}

bool accepts(const auto& work) {
  try {
    work();
    return true;
  } catch (const InputError&) {
    return false;
  }
}

/// What is written must be accepted, and be written the same way again.
void require_round_trip(const std::string& written, const auto& rewrite) {
  std::string again;
  if (accepts([&] { again = rewrite(written); }) && again == written) return;
  throw std::logic_error("This does not read back:\n" + written);
}

void try_parameters(std::string_view text, int dimension) {
  const auto rewrite = [&](std::string_view given) {
    const PscfParameters parameters = parse_parameters(given, "f", dimension);
    return text_from([&](TextWriter& out) { write_parameters(out, parameters); });
  };
  require_round_trip(rewrite(text), rewrite);
}

void try_group(std::string_view text, int dimension) {
  const auto rewrite = [&](std::string_view given) {
    const SpaceGroup group = parse_group(given, "f", dimension);
    return text_from([&](TextWriter& out) { write_group(out, group, dimension); });
  };
  require_round_trip(rewrite(text), rewrite);
}

/// On four points along each axis, in whatever lattice the file names.
void try_field(std::string_view text, int dimension, FieldFormat format) {
  Tokens tokens(text, "f");
  while (!tokens.skip("crystal_system") && !tokens.next().text.empty()) {
  }
  PscfParameters parameters;
  parameters.lattice = lattice_from(tokens.next(), dimension);
  parameters.mesh = {4, dimension > 1 ? 4 : 1, dimension > 2 ? 4 : 1};
  FieldStore store(parameters, [](const std::string&) {});
  const FieldSet fields = store.parse(text, "f", format);
  text_from([&](TextWriter& out) { store.write(out, format, fields); });
}

void try_commands(std::string_view text, int dimension) {
  PscfParameters parameters;
  parameters.mixture.polymers = {{{{}, {}}, {}}};
  parameters.lattice = dimension == 1   ? Lattice::lamellar
                       : dimension == 2 ? Lattice::oblique
                                        : Lattice::triclinic;
  parameters.iterator.emplace();
  parameters.sweep.emplace();
  parse_commands(text, "f", parameters);
}

bool accepts_in(std::string_view text, int dimension) {
  if (holds(text, "System")) return accepts([&] { try_parameters(text, dimension); });
  if (holds(text, "format")) {
    const auto is_in = [&](FieldFormat format) {
      return accepts([&] { try_field(text, dimension, format); });
    };
    return holds(text, "N_basis") ? is_in(FieldFormat::basis)
                                  : is_in(FieldFormat::r_grid) || is_in(FieldFormat::k_grid);
  }
  if (holds(text, "dim")) return accepts([&] { try_group(text, dimension); });
  return accepts([&] { try_commands(text, dimension); });
}

}  // namespace

bool try_pscf_file(std::string_view text) {
  // A group's name may be a path, and no file outside the working folder is to be opened.
  if (holds(text, "group") && holds(text, "/")) return false;
  return accepts_in(text, 1) || accepts_in(text, 2) || accepts_in(text, 3);
}
