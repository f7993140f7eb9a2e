#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <fmt/core.h>

#include <meshwave/run/scft_tables.hpp>

namespace meshwave::detail {
namespace {

/// A row of a table after its first column, with the names of its columns.
struct TableRow {
  std::vector<std::string> names;
  std::vector<double> values;

  void add(std::string name, double value) {
    names.push_back(std::move(name));
    values.push_back(value);
  }
  void add(const UnitCell& cell) {
    for (std::size_t i = 0; const std::string& name : parameter_names(cell.lattice())) {
      add("cell_" + name, cell.parameters()[i++]);
    }
  }
  void add(std::string_view kind, const std::vector<Thermodynamics::Species>& species) {
    for (std::size_t i = 0; i < species.size(); ++i) {
      add(fmt::format("{}{}_phi", kind, i), species[i].phi);
      add(fmt::format("{}{}_mu", kind, i), species[i].mu);
    }
  }
};

TableRow iteration_row(const ScftInput& input, int state, const IterationProgress& progress) {
  TableRow row;
  if (input.sweep) row.add("state", state);
  row.add("error", progress.error);
  row.add("coarse", progress.is_coarse ? 1 : 0);
  row.add(progress.cell);
  return row;
}

TableRow state_row(const ScftSweep& sweep, const SweepState& state,
                   const Thermodynamics& thermodynamics, const UnitCell& cell, bool has_collapsed) {
  TableRow row;
  for (const ScftSweep::Range& range : sweep.ranges) row.add(range.name, range.at(state.progress));
  row.add("free_energy", thermodynamics.free_energy);
  row.add("pressure", thermodynamics.pressure);
  row.add(cell);
  row.add("polymer", thermodynamics.polymers);
  row.add("solvent", thermodynamics.solvents);
  row.add("iterations", state.result.iterations);
  row.add("collapsed", has_collapsed ? 1 : 0);
  return row;
}

}  // namespace

void ScftTables::open(Bookkeeper& books, bool refines) {
  books_ = &books;
  const ScftProblem& problem = input_.problem;
  iterations_ = books.open_table(books.folder().iterations(),
                                 iteration_row(input_, 0, {.cell = problem.cell}).names,
                                 "iteration", iteration_rows_);
  if (!input_.sweep) return;
  open_states(state_rows_ + (refines ? 1 : 0));
  has_row_to_replace_ = states_->rows() > state_rows_;
}

void ScftTables::open_states(std::int64_t rows) {
  const ScftProblem& problem = input_.problem;
  Thermodynamics blank;
  blank.polymers.resize(problem.mixture.polymers.size());
  blank.solvents.resize(problem.mixture.solvents.size());
  states_ = books_->open_table(books_->folder().states(),
                               state_row(*input_.sweep, {}, blank, problem.cell, false).names,
                               "state", rows);
}

void ScftTables::add_iteration(int state, const IterationProgress& progress) {
  iterations_->append(progress.iteration, iteration_row(input_, state, progress).values);
}

void ScftTables::add_state(const SweepState& state, const Thermodynamics& thermodynamics,
                           const UnitCell& cell, bool has_collapsed) {
  if (std::exchange(has_row_to_replace_, false)) open_states(states_->rows() - 1);
  states_->append(state.index,
                  state_row(*input_.sweep, state, thermodynamics, cell, has_collapsed).values);
}

void ScftTables::count_rows(bool repeats_last_iteration) {
  iteration_rows_ = iterations_->rows() - (repeats_last_iteration ? 1 : 0);
  state_rows_ = states_ ? states_->rows() - (has_row_to_replace_ ? 1 : 0) : 0;
}

void ScftTables::serialize(Archive& archive) {
  archive.serialize("output.iteration_rows", iteration_rows_);
  archive.serialize("output.state_rows", state_rows_);
}

}  // namespace meshwave::detail
