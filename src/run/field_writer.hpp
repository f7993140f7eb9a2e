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
#include <meshwave/solvers/pde/pde_solver.hpp>

namespace meshwave::detail {

/// Writes a solver's fields and their spectra, through one scratch field of each type.
template <class Real>
class FieldWriter {
 public:
  /// Takes all the memory that it needs, and writes nothing.
  FieldWriter(Mesh mesh, const Input& input);

  /// With its pictures, its place in run.xdmf, and its rows in any table of spectra.
  /// @throws IoError, as those below do.
  void write_snapshot(PdeSolver<Real>& solver, RunFolder& folder, std::int64_t number);
  /// The last state, which says whether the run was a success.
  void write_final(PdeSolver<Real>& solver, RunFolder& folder, const std::string& status);

  /// For a checkpoint: every field, whether or not snapshots hold it.
  void add_all(PdeSolver<Real>& solver, SnapshotWriter& file);
  void load_all(const Hdf5Reader& file, PdeSolver<Real>& solver);

  /// Starts a table for the spectra, if they are saved, or goes on after its first `rows`.
  void tabulate_spectra(RunFolder& folder, std::int64_t rows);
  std::int64_t spectra_rows() const { return table_ ? table_->rows() : 0; }

 private:
  /// A scalar field, or a component of a vector.
  struct Part {
    /// Its place among the saved fields, if it is one.
    std::size_t field;
    bool is_complex;
    std::string name_in_solver;
    std::string name_in_file;
    std::vector<Boundary> boundary;
  };

  template <class T>
  struct Scratch {
    std::optional<Field<T>> values;
    std::map<std::vector<Boundary>, Shells<T>> shells;
  };

  /// It draws the fields in `pictured`, unless that is null.
  void write(PdeSolver<Real>& solver, const std::filesystem::path& path, RunFolder* pictured,
             const std::string& status);
  static std::vector<Part> parts_of(const Mesh& mesh, const Equation& equation, std::size_t field);
  /// Calls `action(part, scratch field)`.
  void for_all_parts(const auto& action);
  template <class T>
  void prepare(const Part& part, Scratch<T>& scratch);
  template <class T>
  void add_spectrum(const Part& part, Scratch<T>& scratch);

  Mesh mesh_;
  std::vector<std::string> names_;
  bool saves_spectra_;
  Provenance provenance_;
  std::vector<Part> parts_;
  /// The saved vectors, with the names of their components.
  std::map<std::string, std::vector<std::string>> vectors_;
  std::vector<Part> all_parts_;
  Scratch<Real> real_;
  Scratch<Complex<Real>> complex_;

  std::vector<double> wavenumbers_;
  /// For each saved field.
  std::vector<std::vector<double>> spectra_;
  std::optional<DiagnosticsFile> table_;
};

}  // namespace meshwave::detail
