// Writes the fields of equations, and their spectra.

#include <algorithm>
#include <functional>
#include <iterator>
#include <utility>

#include <meshwave/run/field_writer.hpp>

namespace meshwave::detail {

template <class Real>
FieldWriter<Real>::FieldWriter(Mesh mesh, const Input& input)
    : mesh_(std::move(mesh)),
      names_(input.saved_fields),
      saves_spectra_(input.saves_spectra),
      provenance_{input.text, input.problem.seed} {
  const std::vector<Equation>& equations = input.problem.equations;
  for (std::size_t field = 0; field < names_.size(); ++field) {
    const Equation& equation = *std::ranges::find(equations, names_[field], &Equation::name);
    std::ranges::move(parts_of(mesh_, equation, field), std::back_inserter(parts_));
    if (equation.type == FieldType::vector) {
      vectors_[equation.name] =
          component_names(equation.name, equation.type, mesh_.dimension(), '_');
    }
  }
  for (const Equation& equation : equations) {
    std::ranges::move(parts_of(mesh_, equation, 0), std::back_inserter(all_parts_));
    if (equation.type == FieldType::complex && !complex_.values)
      complex_.values.emplace(mesh_, "snapshot");
    if (equation.type != FieldType::complex && !real_.values)
      real_.values.emplace(mesh_, "snapshot");
  }
  if (!saves_spectra_) return;
  for (const Part& part : parts_) part.is_complex ? prepare(part, complex_) : prepare(part, real_);
}

template <class Real>
auto FieldWriter<Real>::parts_of(const Mesh& mesh, const Equation& equation, std::size_t field)
    -> std::vector<Part> {
  const int axes = mesh.dimension();
  const auto in_solver = component_names(equation.name, equation.type, axes, '.');
  const auto in_file = component_names(equation.name, equation.type, axes, '_');
  std::vector<Part> parts;
  for (int i = 0; i < std::ssize(in_solver); ++i) {
    const auto own = boundaries_of(mesh, equation, i);
    parts.push_back({field,
                     equation.type == FieldType::complex,
                     in_solver[i],
                     in_file[i],
                     {own.begin(), own.begin() + axes}});
  }
  return parts;
}

template <class Real>
template <class T>
void FieldWriter<Real>::prepare(const Part& part, Scratch<T>& scratch) {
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
  folder.refresh();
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
  const auto save_part = [&](const Part& part, auto& scratch) {
    auto& values = scratch.values.value();
    solver.get(part.name_in_solver, values);
    if (pictured != nullptr) pictured->draw(part.name_in_file, sections_of(values), occasion);
    file.add(part.name_in_file, values);
    if (saves_spectra_) add_spectrum(part, scratch);
  };
  for (const Part& part : parts_)
    part.is_complex ? save_part(part, complex_) : save_part(part, real_);
  for (const auto& [name, components] : vectors_) file.add_vector(name, components);
  if (!wavenumbers_.empty()) file.add_spectra(wavenumbers_, names_, spectra_);
  file.publish();
}

template <class Real>
template <class T>
void FieldWriter<Real>::add_spectrum(const Part& part, Scratch<T>& scratch) {
  const std::vector<double> own = scratch.shells.at(part.boundary).spectrum(scratch.values.value());
  std::vector<double>& sum = spectra_[part.field];
  std::ranges::transform(own, sum, sum.begin(), std::plus());
}

template <class Real>
void FieldWriter<Real>::for_all_parts(const auto& action) {
  for (const Part& part : all_parts_)
    part.is_complex ? action(part, complex_.values.value()) : action(part, real_.values.value());
}

template <class Real>
void FieldWriter<Real>::add_all(PdeSolver<Real>& solver, SnapshotWriter& file) {
  for_all_parts([&](const Part& part, auto& values) {
    solver.get(part.name_in_solver, values);
    file.add(part.name_in_file, values);
  });
}

template <class Real>
void FieldWriter<Real>::load_all(const Hdf5Reader& file, PdeSolver<Real>& solver) {
  for_all_parts([&](const Part& part, auto& values) {
    read_field(file, part.name_in_file, values);
    solver.set(part.name_in_solver, values);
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
