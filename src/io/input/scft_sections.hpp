#pragma once

// The readers of the parts of [scft]. Each throws an InputError that starts with the value's place.

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include <meshwave/io/input/conversions.hpp>
#include <meshwave/io/input/scft_input.hpp>
#include <meshwave/mesh/error.hpp>

namespace meshwave::detail {

/// [scft], with what its parts need to be read.
struct ScftSection {
  Value table;
  NamedFormulas names;
  std::vector<std::string> monomers;
  int dimension = 0;
  std::filesystem::path input_file{};
  /// That of scft.phase, or the one of scft.phases that is being read.
  std::optional<Phase> phase{};

  /// The number of the monomer called `name`. `at` takes the blame if there is none.
  int monomer_named(const std::string& name, const Value& at) const;
  /// The entries of a table such as {A = 1, B = 2}, by monomer. Those left out are null.
  std::vector<const Value*> by_monomer(const Value& entries) const;
};

std::vector<std::string> read_monomer_names(const Value& scft);
Mixture read_mixture(const ScftSection& scft);
std::optional<Film> read_film(const ScftSection& scft);

GridSource read_grid_source(const Value& value, const ScftSection& scft);
MonomerSources read_monomer_sources(const Value& value, const ScftSection& scft);
/// An empty one for "disordered", if that `may_be`.
std::optional<Phase> read_phase(const Value& name, bool may_be_disordered = false);
ScftStart read_start(const ScftSection& scft, const Mixture& mixture);

/// What an earlier result says of its crystal.
struct StoredCrystal {
  UnitCell cell;
  SpaceGroup group;
};
/// Of scft.start.file, if there is one and it says.
std::optional<StoredCrystal> read_stored_crystal(const ScftSection& scft);

/// The ranges and the steps of [scft.sweep], but not what they change.
ScftSweep read_sweep_line(const ScftSection& scft, const NamedFormulas& parameters);
/// `read_with(section)` gives the input that the file would be with that section's parameters.
ScftSweep read_sweep(const ScftSection& scft, const ScftInput& input,
                     const std::function<ScftInput(const ScftSection&)>& read_with);

/// Of a file with scft.phases. It keeps a copy of `read_with`.
PhaseComparison read_comparison(const ScftSection& scft, const NamedFormulas& parameters,
                                const std::function<ScftInput(const ScftSection&)>& read_with);

/// What mesh.shape says.
struct ScftShape {
  ScftShape(const Value& mesh, const ScftSection& scft);

  /// With one for each axis of the problem. Those that are "auto" have a placeholder.
  std::vector<std::int64_t> points;
  std::array<bool, 3> auto_axes{};
  /// Gives the problem its first mesh.
  void fit(ScftProblem& problem, const ScftStart& start) const;

 private:
  /// The axes that are typed as "auto", and whether the others may be raised too.
  std::array<bool, 3> is_open_{};
  bool is_least_ = false;
};

}  // namespace meshwave::detail
