// Writes the fields of equations, and their spectra.

#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include <meshwave/fields/spectra.hpp>
#include <meshwave/io/diagnostics_file.hpp>
#include <meshwave/io/hdf5/snapshot.hpp>
#include <meshwave/io/input/input.hpp>
#include <meshwave/run/run_folder.hpp>
#include <meshwave/solvers/pde/field_parts.hpp>
#include <meshwave/solvers/pde/pde_solver.hpp>

namespace meshwave::detail {

/// Writes a solver's fields and their spectra, through one scratch field of each type.
template <class Real>
class FieldWriter {
 public:
  /// Takes all the memory that it needs, and writes nothing.
  FieldWriter(Mesh mesh, const Input& input, std::vector<FieldPart> saved);

  /// With its pictures, its place in run.xdmf, and its rows in any table of spectra.
  /// @throws IoError, as those below do.
  void write_snapshot(PdeSolver<Real>& solver, RunFolder& folder, std::int64_t number);
  /// The last state, which says whether the run was a success.
  void write_final(PdeSolver<Real>& solver, RunFolder& folder, const std::string& status);

  /// For a checkpoint: all that steps advance, whether or not snapshots hold it.
  void add_all(PdeSolver<Real>& solver, SnapshotWriter& file);
  void load_all(const Hdf5Reader& file, PdeSolver<Real>& solver);

  /// Starts a table for the spectra, if they are saved, or goes on after its first `rows`.
  void tabulate_spectra(RunFolder& folder, std::int64_t rows);
  std::int64_t spectra_rows() const { return table_ ? table_->rows() : 0; }

 private:
  template <class T>
  struct Scratch {
    std::optional<Field<T>> values;
    std::map<std::vector<Boundary>, Shells<T>> shells;
  };

  /// It draws the fields in `pictured`, unless that is null.
  void write(PdeSolver<Real>& solver, const std::filesystem::path& path, RunFolder* pictured,
             const std::string& status);
  /// Calls `action` with the scratch of the part's type.
  void with_scratch(const FieldPart& part, const auto& action);
  /// Calls `action(part, scratch field)` for each that steps advance.
  void for_state_of(const PdeSolver<Real>& solver, const auto& action);
  template <class T>
  void prepare(const FieldPart& part, Scratch<T>& scratch);
  template <class T>
  void add_spectrum(const FieldPart& part, Scratch<T>& scratch);

  Mesh mesh_;
  std::vector<std::string> names_;
  bool saves_spectra_;
  Provenance provenance_;
  std::vector<FieldPart> parts_;
  /// The saved vectors, with the names of their components.
  std::map<std::string, std::vector<std::string>> vectors_;
  Scratch<Real> real_;
  Scratch<Complex<Real>> complex_;

  std::vector<double> wavenumbers_;
  /// For each saved field.
  std::vector<std::vector<double>> spectra_;
  std::optional<DiagnosticsFile> table_;
};

}  // namespace meshwave::detail
