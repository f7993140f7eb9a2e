#include <string>

#include <meshwave/mesh/error.hpp>
#include <meshwave/run/setup.hpp>

namespace meshwave::detail {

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

PdeExplanation explain_input(const Mesh& mesh, const Input& input) {
  return input.precision == Precision::float32 ? explain<float>(mesh, input.problem)
                                               : explain<double>(mesh, input.problem);
}

}  // namespace meshwave::detail
