// What an SCFT solver is asked, and how its iteration goes.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include <meshwave/solvers/polymer/mixture.hpp>
#include <meshwave/solvers/scft/space_group.hpp>
#include <meshwave/solvers/scft/unit_cell.hpp>

namespace meshwave {

/// Two flat walls, which meet across the cell's boundary. They set the mask and external fields.
struct Film {
  /// The edge of the cell that crosses the film.
  int normal = 0;
  double interface_thickness = 0;  ///< Of the layer in which a wall gives way to polymer
  /// Of both walls together.
  double excluded_thickness = 0;
  /// The lower wall's chi with each type of monomer.
  std::vector<double> chi_bottom{};
  std::vector<double> chi_top{};  ///< The same for the upper wall
  /// The free energy of the bulk phase. If given, the film's thickness may be flexible, and goes to
  /// where the excess free energy for each area is stationary.
  std::optional<double> bulk_free_energy{};
};

/// A mixture in a periodic cell.
struct ScftProblem {
  /// Its fractions must sum to 1, unless a species is open.
  Mixture mixture;
  /// Along each edge of the cell. Point i lies at i / points of the edge.
  Extents points;
  UnitCell cell;               ///< Where a flexible cell starts
  SpaceGroup group{};          ///< The symmetry that all fields keep; by default none
  std::optional<Film> film{};  ///< Without one, the mixture is in bulk
};

/// How the residual is measured. These are PSCF's four norms of its coefficients in the basis, but
/// with fields in kT for each chain and stress for a relative change of the cell, so that no unit
/// matters.
enum class ErrorNorm : std::uint8_t {
  relative,  ///< The absolute norm over that of the fields
  absolute,  ///< The root of the sum of squares
  rms,       ///< The root of the mean square
  max,       ///< The largest in size
};

/// When ScftSolver::iterate stops, and what it may move.
struct IterationOptions {
  /// It has converged when the error is below this.
  double tolerance = 1e-8;
  ErrorNorm norm = ErrorNorm::relative;  ///< How that error is measured
  int max_iterations = 1000;             ///< After these it gives up
  /// The most earlier steps that Anderson mixing uses.
  int history = 50;
  /// For each parameter of the cell, whether it moves until its stress is zero. Empty: none do.
  std::vector<bool> flexible{};
  /// The weight of stress in the residual.
  double stress_scale = 10;
  /// Whether the error is in PSCF's own units, unless that is far too lenient in the problem's.
  bool has_pscf_units = false;
};

/// What an IterationObserver is told.
struct IterationProgress {
  int iteration = 0;  ///< Counted from 0
  double error = 0;   ///< In the options' norm; on a coarse contour, an estimate
  /// Whether the contour was coarser than asked, as it is in early iterations.
  bool is_coarse = false;
  UnitCell cell;  ///< As far as it has moved
};

/// Called after each iteration. Returning false stops.
using IterationObserver = std::function<bool(const IterationProgress&)>;

/// How an iteration ended.
struct IterationResult {
  /// Why it ended.
  enum class Status : std::uint8_t {
    converged,      ///< The error is below the tolerance
    not_converged,  ///< It gave up
    stopped,        ///< The observer returned false
  };
  Status status = Status::not_converged;  ///< Anything but `converged` leaves the best fields found
  int iterations = 0;                     ///< How many it took
  /// Of the fields that the solver now holds.
  double error = 0;
  /// Whether an ordered start ended as the disordered state.
  bool has_collapsed = false;
  /// Whether it gave up, as a length of the cell had grown or shrunk tenfold.
  bool has_run_away = false;
};

/// @throws InputError for a bad mixture, or a mesh, cell or film that does not fit the group.
void validate(const ScftProblem& problem);

namespace detail {
/// @throws InputError if an int cannot count the points. No product overflows on the way.
void require_countable(Extents points);
/// Two propagators' workspaces, the preconditioner's, and the tables of waves.
inline constexpr double arrays_on_points = 20;
}  // namespace detail

}  // namespace meshwave
