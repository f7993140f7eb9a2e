#include <algorithm>
#include <cmath>
#include <optional>
#include <string>
#include <utility>

#include <fmt/format.h>

#include <meshwave/fields/resample.hpp>
#include <meshwave/io/input/input.hpp>
#include <meshwave/mesh/error.hpp>
#include <meshwave/run/setup.hpp>

namespace meshwave::detail {
namespace {

bool keep_start_checksums(Archive& archive, const Input& input) {
  std::vector<FileChecksum> files;
  files.reserve(input.stored_starts.size());
  for (const StoredStart& start : input.stored_starts)
    files.push_back({start.file, start.where, start.checksum});
  return files.empty() || serialize_checksums(archive, "input.start_checksums", files);
}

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

}  // namespace

MeshExecutor make_executor(const Execution& execution) {
  try {
    return MeshExecutor(execution.device, execution.options);
  } catch (const LaunchError& error) {
    throw LaunchError(execution.block_where + ": " + error.what());
  } catch (const InputError& error) {
    throw InputError(execution.device_where + ": " + error.what());
  }
}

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

void keep_starts(CheckpointWriter& checkpoint, const Input& input) {
  keep_start_checksums(checkpoint, input);
}

template <class Real>
void require_same_starts(CheckpointReader& checkpoint, const Input& input,
                         const std::filesystem::path& first_snapshot, const Mesh& mesh,
                         PdeSolver<Real>& solver) {
  const Communicator& ranks = mesh.executor().communicator();
  try {
    if (keep_start_checksums(checkpoint, input)) return;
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

std::vector<std::int64_t> refined_shape(std::vector<std::int64_t> points, std::int64_t factor) {
  for (std::int64_t& along : points) along *= along > 1 ? factor : 1;
  return points;
}

PdeExplanation explain_input(const Mesh& mesh, const Input& input) {
  const PdeProblem problem = make_problem(mesh, input);
  return input.precision == Precision::float32 ? explain<float>(mesh, problem)
                                               : explain<double>(mesh, problem);
}

}  // namespace meshwave::detail
