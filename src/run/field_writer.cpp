// Writes the fields of equations, and their spectra.

#include <algorithm>
#include <functional>
#include <utility>

#include <meshwave/run/field_writer.hpp>
#include <meshwave/solvers/pde/compiled_problem.hpp>
#include <meshwave/solvers/pde/solver_state.hpp>

namespace meshwave::detail {

template <class Real>
FieldWriter<Real>::FieldWriter(Mesh mesh, const Input& input, std::vector<FieldPart> saved)
    : mesh_(std::move(mesh)),
      names_(input.saved_fields),
      saves_spectra_(input.saves_spectra),
      provenance_{input.text, input.problem.seed},
      parts_(std::move(saved)) {
  for (const FieldPart& part : parts_) {
    if (part.letters.size() == 1) vectors_[part.field].push_back(part.name('_'));
    with_scratch(part, [&](auto& scratch) {
      if (saves_spectra_) prepare(part, scratch);
    });
  }
  for (const Equation& equation : input.problem.equations)
    with_scratch({equation.name, "", equation.type == FieldType::complex}, [](auto&) {});
}

template <class Real>
void FieldWriter<Real>::with_scratch(const FieldPart& part, const auto& action) {
  const auto use = [&](auto& scratch) {
    if (!scratch.values) scratch.values.emplace(mesh_, "snapshot");
    action(scratch);
  };
  part.is_complex ? use(complex_) : use(real_);
}

template <class Real>
template <class T>
void FieldWriter<Real>::prepare(const FieldPart& part, Scratch<T>& scratch) {
  const Shells<T>& shells =
      scratch.shells.try_emplace(part.boundary, mesh_, ShellOptions{.boundary = part.boundary})
          .first->second;
  // Sines reach one wave further than cosines.
  if (shells.wavenumbers().size() > wavenumbers_.size()) wavenumbers_ = shells.wavenumbers();
}

template <class Real>
void FieldWriter<Real>::write_snapshot(PdeSolver<Real>& solver, RunFolder& folder,
                                       std::int64_t number) {
  const OutputFile path = folder.files().snapshot(number);
  path.write([&] { write(solver, path, folder.draws_images() ? &folder : nullptr, ""); });
  folder.edit_series([&](XdmfSeries& series) { series.add(path, solver.time()); });
  for (std::size_t shell = 0; table_ && shell < wavenumbers_.size(); ++shell) {
    std::vector<double> row{wavenumbers_[shell]};
    for (const std::vector<double>& spectrum : spectra_) row.push_back(spectrum[shell]);
    table_->append(solver.time(), row);
  }
}

template <class Real>
void FieldWriter<Real>::write_final(PdeSolver<Real>& solver, RunFolder& folder,
                                    const std::string& status) {
  const OutputFile path = folder.files().final_state();
  path.write([&] { write(solver, path, nullptr, status); });
}

template <class Real>
void FieldWriter<Real>::write(PdeSolver<Real>& solver, const std::filesystem::path& path,
                              RunFolder* pictured, const std::string& status) {
  const Occasion occasion{path.stem().string(), "t = " + number_text(solver.time(), 8)};
  SnapshotWriter file(path, mesh_, solver.time(), solver.steps());
  file.add_provenance(provenance_);
  if (!status.empty()) file.add_attribute("status", status);
  file.aid_xdmf();
  spectra_.assign(names_.size(), std::vector<double>(wavenumbers_.size()));
  for (const FieldPart& part : parts_) {
    with_scratch(part, [&](auto& scratch) {
      auto& values = scratch.values.value();
      solver.get(part.name('.'), values);
      if (pictured != nullptr && part.axes != 0)
        pictured->draw(part.name('_'), sections_of(values), occasion);
      file.add(part.name('_'), values);
      if (saves_spectra_) add_spectrum(part, scratch);
    });
  }
  for (const auto& [name, components] : vectors_) file.add_vector(name, components);
  if (!wavenumbers_.empty()) file.add_spectra(wavenumbers_, names_, spectra_);
  file.publish();
}

template <class Real>
template <class T>
void FieldWriter<Real>::add_spectrum(const FieldPart& part, Scratch<T>& scratch) {
  const std::vector<double> own = scratch.shells.at(part.boundary).spectrum(scratch.values.value());
  std::vector<double>& sum = spectra_[std::ranges::find(names_, part.field) - names_.begin()];
  std::ranges::transform(own, sum, sum.begin(), std::plus());
}

template <class Real>
void FieldWriter<Real>::for_state_of(const PdeSolver<Real>& solver, const auto& action) {
  for (const FieldPart& part : PdeSolverState<Real>::compiled(solver).model.parts) {
    if (part.component)
      with_scratch(part, [&](auto& scratch) { action(part, scratch.values.value()); });
  }
}

template <class Real>
void FieldWriter<Real>::add_all(PdeSolver<Real>& solver, SnapshotWriter& file) {
  for_state_of(solver, [&](const FieldPart& part, auto& values) {
    solver.get(part.name('.'), values);
    file.add(part.name('_'), values);
  });
}

template <class Real>
void FieldWriter<Real>::load_all(const Hdf5Reader& file, PdeSolver<Real>& solver) {
  for_state_of(solver, [&](const FieldPart& part, auto& values) {
    read_field(file, part.name('_'), values);
    solver.set(part.name('.'), values);
  });
}

template <class Real>
void FieldWriter<Real>::tabulate_spectra(RunFolder& folder, std::int64_t rows) {
  if (!saves_spectra_) return;
  // No field can have this name.
  std::vector<std::string> columns{"|k|"};
  columns.insert(columns.end(), names_.begin(), names_.end());
  table_ = folder.open_table(folder.files().spectra(), columns, "time", rows);
}

template class FieldWriter<float>;
template class FieldWriter<double>;

}  // namespace meshwave::detail
