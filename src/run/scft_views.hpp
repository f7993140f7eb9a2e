#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>

#include <meshwave/io/hdf5/xdmf.hpp>
#include <meshwave/io/input/scft_input.hpp>
#include <meshwave/io/output_folder.hpp>
#include <meshwave/io/picture/pictures.hpp>
#include <meshwave/run/pace.hpp>

namespace meshwave::detail {

/// What people look at of an SCFT run: run.xdmf, and the pictures if they are on. It makes them
/// from the files that the run has written. Every member but the constructor is collective, and
/// throws IoError.
class ScftViews {
 public:
  /// Writes nothing. The folder and the input must outlive this.
  ScftViews(const OutputFolder& folder, const ScftInput& input, MeshExecutor executor);

  /// Takes up a sweep that has written this many states.
  void resume(std::int64_t states);
  /// Shows a state of a sweep, once its snapshot and its row are written.
  void add_state(std::int64_t index);
  /// Shows final.h5, if it is there, and completes the rest.
  void finish();

 private:
  void list(const std::filesystem::path& result);
  void draw_densities(const std::filesystem::path& result);
  void plot_table();

  const OutputFolder& folder_;
  const ScftInput& input_;
  MeshExecutor executor_;
  XdmfSeries series_;
  std::optional<Pictures> pictures_;
  Pace<> pace_;
};

}  // namespace meshwave::detail
