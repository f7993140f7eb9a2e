// From an input to a mesh and a problem, and the starts that they take from files or other runs.

#include <algorithm>
#include <cmath>
#include <map>
#include <optional>
#include <random>
#include <string>
#include <string_view>
#include <utility>

#include <fmt/format.h>

#include <meshwave/fields/formula/parser.hpp>
#include <meshwave/fields/resample.hpp>
#include <meshwave/mesh/error.hpp>
#include <meshwave/run/pde_setup.hpp>
#include <meshwave/run/run_context.hpp>

namespace meshwave::detail {
namespace {

/// Releases differ in what a projection leaves of the shortest waves, so this drops them.
template <class T>
std::vector<T> without_shortest_waves(const Field<T>& field, const Equation& equation,
                                      int component) {
  const Mesh& mesh = field.mesh();
  MeshGeometry geometry = mesh.geometry();
  for (std::int64_t& points : geometry.points) points -= points > 3 ? 2 : 0;
  Field<T> coarse(Mesh(mesh.executor(), geometry), equation.name);
  const auto own = boundaries_of(mesh, equation, component);
  resample(field, coarse, {own.begin(), own.begin() + mesh.dimension()});
  return coarse.to_host();
}

/// Whether a snapshot has the solver's field, to rounding; or nothing if it cannot tell.
template <class T>
std::optional<bool> has_field(const std::filesystem::path& snapshot, const Equation& equation,
                              const Mesh& mesh, PdeSolver<RealOf<T>>& solver) {
  const Communicator& ranks = mesh.executor().communicator();
  const auto in_solver = component_names(equation.name, equation.type, mesh.dimension(), '.');
  const auto in_file = component_names(equation.name, equation.type, mesh.dimension(), '_');
  Field<T> field(mesh, equation.name);
  double largest = 0;
  double change = 0;
  for (int i = 0; i < std::ssize(in_file); ++i) {
    const auto values = [&] {
      return equation.is_solenoidal ? without_shortest_waves(field, equation, i) : field.to_host();
    };
    std::vector<T> was;
    try {
      together(ranks, [&] { was = Hdf5Reader(snapshot).values<T>(in_file[i], mesh.local_box()); });
    } catch (const InputError&) {
      return std::nullopt;  // it is lost, or output.fields left this one out
    }
    field.assign(was);
    was = values();
    solver.get(in_solver[i], field);
    for (auto earlier = was.begin(); const T value : values()) {
      largest = std::max<double>(largest, math::abs(value));
      change = std::max<double>(change, math::abs(value - *earlier++));
    }
  }
  const double rounding = std::is_same_v<RealOf<T>, float> ? 1e-5 : 1e-11;
  return std::ranges::max(all_gather(ranks, change)) <=
         rounding * std::ranges::max(all_gather(ranks, largest));
}

template <class Real>
std::vector<std::vector<double>> parts_on_host(PdeSolver<Real>& solver, const Mesh& mesh,
                                               const Equation& equation) {
  std::vector<std::vector<double>> parts;
  if (equation.type == FieldType::complex) {
    Field<Complex<Real>> field(mesh, equation.name);
    solver.get(equation.name, field);
    parts.resize(2);
    for (const Complex<Real> value : field.to_host()) {
      parts[0].push_back(value.re);
      parts[1].push_back(value.im);
    }
    return parts;
  }
  Field<Real> field(mesh, equation.name);
  for (const auto& name : component_names(equation.name, equation.type, mesh.dimension(), '.')) {
    solver.get(name, field);
    const std::vector<Real> values = field.to_host();
    parts.emplace_back(values.begin(), values.end());
  }
  return parts;
}

using FormulasByName = std::map<std::string_view, const Formula*>;

FormulasByName definitions_of(const PdeProblem& problem) {
  FormulasByName named;
  for (const auto& [name, formula] : problem.definitions) named[name] = &formula;
  return named;
}

/// Each of `unvisited` is followed once, when a formula names it.
bool calls_any(const Formula& formula, std::initializer_list<std::string_view> functions,
               int argument_count, FormulasByName& unvisited) {
  return std::ranges::any_of(parse(formula), [&](const Syntax& syntax) {
    if (syntax.kind == Syntax::Kind::call) {
      return syntax.argument_count == argument_count &&
             std::ranges::find(functions, syntax.word) != functions.end();
    }
    if (syntax.kind != Syntax::Kind::name) return false;
    const auto named = unvisited.extract(syntax.word);
    return named && calls_any(*named.mapped(), functions, argument_count, unvisited);
  });
}

}  // namespace

Mesh make_mesh(const Input& input) {
  const MeshExecutor executor = make_executor(input.execution);
  try {
    return {executor, input.geometry};
  } catch (const InputError& error) {
    throw InputError(input.geometry_where + ": " + error.what());
  }
}

PdeProblem make_problem(const Mesh& mesh, const Input& input) {
  PdeProblem problem = input.problem;
  for (const StoredStart& start : input.stored_starts) {
    start_from([start, mesh](int part) { return start.read(part, mesh); }, mesh,
               *std::ranges::find(problem.equations, start.name, &Equation::name));
  }
  return problem;
}

void start_from(std::function<StoredField(int part)> source, const Mesh& mesh, Equation& equation) {
  equation.initial_values = [source = std::move(source), mesh, equation](int part) {
    const auto own = boundaries_of(mesh, equation, equation.type == FieldType::vector ? part : 0);
    MeshGeometry geometry = mesh.geometry();
    StoredField stored = source(part);
    if (stored.shape == geometry.points) return std::move(stored.values);

    geometry.points = stored.shape;
    Field<double> given(Mesh(mesh.executor(), geometry), equation.name);
    given.assign(stored.values);
    Field<double> wanted(mesh, equation.name);
    resample(given, wanted, {own.begin(), own.begin() + mesh.dimension()});
    return wanted.to_host();
  };
}

std::vector<FileChecksum> start_files_of(const Input& input) {
  std::vector<FileChecksum> files;
  files.reserve(input.stored_starts.size());
  for (const StoredStart& start : input.stored_starts)
    files.push_back({start.file, start.where, start.checksum});
  return files;
}

bool serialize_start_checksums(Archive& archive, const Input& input) {
  return input.stored_starts.empty() ||
         serialize_checksums(archive, "input.start_checksums", start_files_of(input));
}

template <class Real>
void require_same_starts(CheckpointReader& checkpoint, const Input& input,
                         const std::filesystem::path& first_snapshot, const Mesh& mesh,
                         PdeSolver<Real>& solver) {
  const Communicator& ranks = mesh.executor().communicator();
  try {
    if (serialize_start_checksums(checkpoint, input)) return;
  } catch (const InputError&) {
    checkpoint.compare_files(input.text, ranks);  // which can name the earlier file
    throw;
  }
  bool are_all_seen = true;
  for (const StoredStart& start : input.stored_starts) {
    const Equation& equation =
        *std::ranges::find(input.problem.equations, start.name, &Equation::name);
    const std::optional<bool> is_same =
        start.type == FieldType::complex
            ? has_field<Complex<Real>>(first_snapshot, equation, mesh, solver)
            : has_field<Real>(first_snapshot, equation, mesh, solver);
    are_all_seen &= is_same.has_value();
    if (is_same.value_or(true)) continue;
    throw InputError(
        fmt::format("{}: {} does not give the start that the run began with, which is in {}. Name "
                    "the file that does, or start a new run in another folder.",
                    start.where, start.file.string(), first_snapshot.string()));
  }
  if (!are_all_seen) checkpoint.compare_files(input.text, ranks);
}

template void require_same_starts(CheckpointReader&, const Input&, const std::filesystem::path&,
                                  const Mesh&, PdeSolver<float>&);
template void require_same_starts(CheckpointReader&, const Input&, const std::filesystem::path&,
                                  const Mesh&, PdeSolver<double>&);

MeshShape refined_shape(MeshShape points, std::int64_t factor) {
  for (std::int64_t& along : points) along *= along > 1 ? factor : 1;
  return points;
}

PdeExplanation explain_pde(const Mesh& mesh, const Input& input) {
  const PdeProblem problem = make_problem(mesh, input);
  return input.precision == Precision::float32 ? explain<float>(mesh, problem)
                                               : explain<double>(mesh, problem);
}

template <class Real>
HostState::HostState(PdeSolver<Real>& solver, const Mesh& mesh, const PdeProblem& problem)
    : shape_(mesh.geometry().points), time_(solver.time()) {
  for (const Equation& equation : problem.equations) {
    fields_.push_back(parts_on_host(solver, mesh, equation));
  }
}

std::vector<double> HostState::magnitudes() const {
  std::vector<double> largest(fields_.size());
  for (std::size_t i = 0; i < fields_.size(); ++i) {
    for (const std::vector<double>& part : fields_[i]) {
      for (const double value : part) largest[i] = std::max(largest[i], std::abs(value));
    }
  }
  return largest;
}

HostState HostState::disturbed(const std::vector<double>& amounts) const {
  HostState result = *this;
  std::mt19937 random;  // NOLINT(cert-msc32-c,cert-msc51-cpp): results must repeat
  for (std::size_t i = 0; i < fields_.size(); ++i) {
    for (std::vector<double>& part : result.fields_[i]) {
      for (double& value : part) value += amounts[i] * 0x1p-32 * static_cast<double>(random());
    }
  }
  return result;
}

void HostState::give_start(std::size_t index, const Mesh& mesh, PdeProblem& problem) const {
  start_from([this, index](int part) { return StoredField{shape_, fields_[index][part]}; }, mesh,
             problem.equations[index]);
}

template <class Real>
std::vector<double> HostState::diagnostics(const Mesh& mesh, PdeProblem problem) const {
  // A problem in which nothing moves takes the least memory, and leaves its start alone.
  problem.method = Method::etd1;
  problem.dealias = Dealias::none;
  problem.error_control.reset();
  problem.splits_steps = false;
  problem.start_time = time_;
  for (std::size_t i = 0; i < fields_.size(); ++i) {
    Equation& equation = problem.equations[i];
    equation = {
        .name = equation.name, .type = equation.type, .rhs = {"0"}, .boundary = equation.boundary};
    give_start(i, mesh, problem);
  }
  return PdeSolver<Real>(mesh, problem).diagnostics();
}

template HostState::HostState(PdeSolver<float>&, const Mesh&, const PdeProblem&);
template HostState::HostState(PdeSolver<double>&, const Mesh&, const PdeProblem&);
template std::vector<double> HostState::diagnostics<float>(const Mesh&, PdeProblem) const;
template std::vector<double> HostState::diagnostics<double>(const Mesh&, PdeProblem) const;

bool is_random_start(const Formula& initial, const PdeProblem& problem) {
  FormulasByName named = definitions_of(problem);
  for (const Equation& equation : problem.equations) named[equation.name] = &equation.initial;
  return calls_any(initial, {"normal", "uniform"}, 0, named);
}

bool takes_extreme(const Formula& diagnostic, const PdeProblem& problem) {
  FormulasByName named = definitions_of(problem);
  return calls_any(diagnostic, {"min", "max"}, 1, named);
}

}  // namespace meshwave::detail
