#include <utility>

#include <meshwave/io/picture/pictures.hpp>
#include <meshwave/run/views.hpp>

namespace meshwave::detail {

Views::Views(const OutputFolder& folder, const Input& input)
    : folder_(folder), series_(folder.series(), folder.ledger()) {
  if (input.draws_images)
    pictures_.emplace(folder.images(), folder.plan().pictured, folder.ledger());
}

void Views::resume(const std::vector<double>& times) {
  on_first_rank(folder_.ranks(), [&] {
    series_ = XdmfSeries(folder_.series(), folder_.ledger());
    for (std::int64_t i = 0; i < std::ssize(times); ++i) series_.add(folder_.snapshot(i), times[i]);
    series_.write();
  });
}

void Views::add(const std::filesystem::path& snapshot, double time) {
  on_first_rank(folder_.ranks(), [&] {
    if (pictures_) pictures_->wait();
    series_.add(snapshot, time);
  });
  refresh();
}

void Views::refresh() {
  on_first_rank(folder_.ranks(), [&] {
    if (series_.is_behind()) series_pace_.do_if_due([&] { series_.write(); });
    plot_pace_.do_if_due([&] { plot_diagnostics(); });
  });
}

void Views::finish() {
  on_first_rank(folder_.ranks(), [&] {
    series_.write();
    plot_diagnostics();
  });
}

Occasion Views::occasion(const std::filesystem::path& snapshot, double time) {
  return {snapshot.stem().string(), "t = " + number_text(time, 8)};
}

void Views::plot_diagnostics() {
  if (!pictures_) return;
  std::vector<Curve> columns = read_columns(folder_.diagnostics());
  if (columns.empty()) return;
  const Curve time = std::move(columns.front());
  columns.erase(columns.begin());
  pictures_->draw_table("diagnostics", time, std::move(columns));
  pictures_->wait();
}

}  // namespace meshwave::detail
