#pragma once

#include <cstdint>
#include <optional>

#include <meshwave/io/input/scft_input.hpp>
#include <meshwave/run/bookkeeper.hpp>

namespace meshwave::detail {

/// The tables of an SCFT run: iterations.csv, and for a sweep states.csv.
class ScftTables {
 public:
  /// Writes nothing. The input must outlive this.
  explicit ScftTables(const ScftInput& input) : input_(input) {}

  /// Starts the files, or goes on after the rows that serialize() has loaded. A run that `refines`
  /// keeps the row of the last state too, until add_state() has a better one. `books` must outlive
  /// this.
  void open(Bookkeeper& books, bool refines);
  /// `state` is the one that a sweep is seeking.
  void add_iteration(int state, const IterationProgress& progress);
  void add_state(const SweepState& state, const Thermodynamics& thermodynamics,
                 const UnitCell& cell, bool has_collapsed);

  /// Notes the rows that a resumed run is to keep. It may have to repeat the last iteration.
  void count_rows(bool repeats_last_iteration);
  /// Saves or loads those counts.
  void serialize(Archive& archive);

 private:
  void open_states(std::int64_t rows);

  const ScftInput& input_;
  Bookkeeper* books_ = nullptr;
  std::optional<DiagnosticsFile> iterations_;
  std::optional<DiagnosticsFile> states_;
  std::int64_t iteration_rows_ = 0;
  std::int64_t state_rows_ = 0;
  bool has_row_to_replace_ = false;
};

}  // namespace meshwave::detail
