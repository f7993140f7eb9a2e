#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include <meshwave/io/hdf5/xdmf.hpp>
#include <meshwave/io/input/input.hpp>
#include <meshwave/io/output_folder.hpp>
#include <meshwave/io/picture/pictures.hpp>
#include <meshwave/mesh/collectives.hpp>
#include <meshwave/run/pace.hpp>

namespace meshwave::detail {

/// What people look at of a PDE run: run.xdmf, and the pictures if they are on. Every member but
/// the constructor is collective, and throws IoError.
class Views {
 public:
  /// Writes nothing. The folder must outlive this.
  Views(const OutputFolder& folder, const Input& input);

  /// Takes up a run whose snapshots so far were at these times, or begins it again with none.
  void resume(const std::vector<double>& times);

  /// Draws a field or component, under its name in `snapshot`.
  template <class T>
  void draw(const std::string& name, const Field<T>& field, const std::filesystem::path& snapshot,
            double time) {
    if (!pictures_) return;
    std::vector<Section> sections = sections_of(field);
    on_first_rank(folder_.ranks(),
                  [&] { pictures_->draw(name, std::move(sections), occasion(snapshot, time)); });
  }
  /// Puts a snapshot, once it is whole, into the time series, and completes its pictures.
  void add(const std::filesystem::path& snapshot, double time);

  /// Brings run.xdmf and the plot of the diagnostics up to date, if that costs little enough.
  void refresh();
  /// The same, whatever it costs.
  void finish();

 private:
  static Occasion occasion(const std::filesystem::path& snapshot, double time);
  void plot_diagnostics();

  const OutputFolder& folder_;
  XdmfSeries series_;
  std::optional<Pictures> pictures_;
  Pace<> series_pace_;
  Pace<> plot_pace_{std::chrono::seconds(5)};
};

}  // namespace meshwave::detail
