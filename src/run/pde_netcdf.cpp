// What run.nc is to hold, from an input and the folders of its runs.

#include <utility>

#include <meshwave/io/output_folder.hpp>
#include <meshwave/io/picture/pictures.hpp>
#include <meshwave/run/pde_netcdf.hpp>
#include <meshwave/run/pde_setup.hpp>

namespace meshwave::detail {

NetcdfContents netcdf_contents_of(const Input& input, std::vector<FieldPart> saved) {
  NetcdfContents contents;
  contents.parts = std::move(saved);
  for (const NamedFormula& each : input.problem.diagnostics)
    contents.diagnostics.push_back(each.name);
  contents.families = input.families;
  contents.is_single = input.precision == Precision::float32;
  contents.input = input.text;
  contents.refined = [box = input.geometry](const std::filesystem::path& snapshot,
                                            const FieldPart& part, int which,
                                            const MeshShape& shape) {
    const Hdf5Reader reader(snapshot);
    const std::string name = part.name('_');
    StoredField stored{reader.shape_of(name), {}};
    for (const Complex<double> each : reader.values<Complex<double>>(name))
      stored.values.push_back(which == 0 ? each.re : each.im);
    MeshGeometry finer = box;
    finer.points = shape;
    return resampled(std::move(stored), Mesh(MeshExecutor("cpu"), finer), part.boundary);
  };
  return contents;
}

RunOutput output_in(const std::filesystem::path& folder, std::vector<double> snapshot_times,
                    bool has_result) {
  RunOutput output{{}, std::move(snapshot_times), {}, has_result};
  for (std::int64_t i = 0; i < std::ssize(output.times); ++i)
    output.snapshots.push_back(snapshot_in(folder, i));
  for (Curve& column : read_columns(folder / "diagnostics.csv"))
    output.columns.push_back(std::move(column.values));
  return output;
}

}  // namespace meshwave::detail
