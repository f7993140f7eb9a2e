#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <meshwave/io/pscf/text_writer.hpp>
#include <meshwave/solvers/scft/sweep.hpp>

namespace meshwave::detail {

/// An AmIteratorBasis or AmIteratorGrid block.
struct PscfIterator {
  /// With one entry of `flexible` for each parameter of the cell.
  IterationOptions options{.max_iterations = 200, .has_pscf_units = true};
  bool is_on_grid = false;
  int verbose = 1;
  /// These steer PSCF's simple mixing. They are only written back.
  double lambda = 1;
  bool has_ramp = true;
  double ramp = 0.9;
};

/// A LinearSweep block.
struct PscfSweep {
  Sweep sweep;
  std::string base_file_name;
  /// Only written back.
  bool reuses_state = true;
  bool writes_c_grid = false;
  bool writes_c_basis = false;
  bool writes_w_grid = false;
};

/// What a parameter file says. The cell's parameters come with a field.
struct PscfParameters {
  Mixture mixture;
  /// Only written back.
  double monomer_volume = 1;
  Extents mesh;
  Lattice lattice = Lattice::lamellar;
  /// From the `unitCell` line of PSCF 1.0.0.
  std::optional<UnitCell> cell;
  std::optional<SpaceGroup> group;
  std::optional<Film> film;
  std::optional<PscfIterator> iterator;
  std::optional<PscfSweep> sweep;
  /// As "param:12", for what can be checked only once there is a cell.
  std::string film_where;
  std::string sweep_where;

  int dimension() const { return dimension_of(lattice); }
  int monomer_types() const { return static_cast<int>(mixture.segment_lengths.size()); }
};

/// Reads the forms of PSCF 1.0 to 1.3. `file` names the text in messages.
/// @throws InputError with a line number.
PscfParameters parse_parameters(std::string_view text, std::string_view file, int dimension);

/// In the form of PSCF 1.3, with numbers that read back to the same bits.
void write_parameters(TextWriter& out, const PscfParameters& parameters);

/// What the files call an ErrorNorm, in the order of the enumeration.
inline constexpr std::string_view error_type_names[] = {"relNormResid", "normResid", "rmsResid",
                                                        "maxResid"};

/// A name that may begin a row of a sweep. The first of a kind is the one to write.
struct SweptName {
  std::string_view name;
  SweptParameter::Kind kind;
  int indices = 1;
};

inline constexpr SweptName swept_names[] = {{"chi", SweptParameter::Kind::chi, 2},
                                            {"kuhn", SweptParameter::Kind::segment_length},
                                            {"block", SweptParameter::Kind::block_length, 2},
                                            {"block_length", SweptParameter::Kind::block_length, 2},
                                            {"phi_polymer", SweptParameter::Kind::polymer_phi},
                                            {"mu_polymer", SweptParameter::Kind::polymer_mu},
                                            {"phi_solvent", SweptParameter::Kind::solvent_phi},
                                            {"mu_solvent", SweptParameter::Kind::solvent_mu},
                                            {"solvent", SweptParameter::Kind::solvent_size},
                                            {"solvent_size", SweptParameter::Kind::solvent_size},
                                            {"cell_param", SweptParameter::Kind::cell_parameter},
                                            {"chi_top", SweptParameter::Kind::chi_top},
                                            {"chi_bottom", SweptParameter::Kind::chi_bottom}};

}  // namespace meshwave::detail
