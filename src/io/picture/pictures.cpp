// Chooses the plot for each kind of data, and has it written in the background.
#include <algorithm>
#include <charconv>
#include <cmath>
#include <fstream>
#include <limits>
#include <string_view>
#include <utility>

#include <fmt/format.h>

#include <meshwave/io/pending_file.hpp>
#include <meshwave/io/picture/canvas.hpp>
#include <meshwave/io/picture/map_plot.hpp>
#include <meshwave/io/picture/picture_names.hpp>
#include <meshwave/io/picture/pictures.hpp>

namespace meshwave::detail {
namespace {

/// NaN where the phase turns so fast that the average is only a remnant, with a false one.
std::vector<double> phases_of(const Section& section) {
  // What averaging leaves of a wave with two pixels to its period.
  constexpr double least_share = 0.4;
  std::vector<double> phases(section.values.size());
  for (std::size_t i = 0; i < phases.size(); ++i) {
    const double re = section.values[i];
    const double im = section.imaginary[i];
    const bool is_remnant = std::hypot(re, im) < least_share * section.moduli[i];
    phases[i] = is_remnant ? std::numeric_limits<double>::quiet_NaN() : std::atan2(im, re);
  }
  return phases;
}

std::vector<Curve> curves_of(const std::string& name, const Section& line) {
  if (line.imaginary.empty()) return {{"", line.values}};
  return {
      {"Re " + name, line.values}, {"Im " + name, line.imaginary}, {"|" + name + "|", line.moduli}};
}

std::vector<Curve> read_column_names(std::istream& file) {
  std::vector<Curve> columns(1);
  bool is_quoted = false;
  for (char c = 0; file.get(c) && (is_quoted || c != '\n');) {
    if (c == '"' && (!is_quoted || file.peek() != '"')) {
      is_quoted = !is_quoted;
    } else if (c == ',' && !is_quoted) {
      columns.emplace_back();
    } else {
      if (c == '"') file.ignore();
      columns.back().name += c;
    }
  }
  for (Curve& column : columns) {
    // The apostrophe that keeps a spreadsheet from seeing a formula.
    const bool is_guarded =
        column.name.starts_with('\'') && column.name.find_first_of("=+-@\t\r") == 1;
    if (is_guarded) column.name.erase(0, 1);
  }
  return columns;
}

}  // namespace

Pictures::Pictures(std::filesystem::path folder, const std::vector<std::string>& names,
                   FileLedger* ledger)
    : folder_(std::move(folder)), ledger_(ledger) {
  const std::vector<std::string> stems = file_stems(names);
  for (std::size_t i = 0; i < names.size(); ++i) stems_[names[i]] = stems[i];
}

void Pictures::draw(const std::string& name, std::vector<Section> sections,
                    const Occasion& occasion) {
  const Section& first = sections.front();
  if (first.is_line()) return draw_curves(name, first.across, curves_of(name, first), occasion);

  const auto map = [&](const std::string& title, const char* part,
                       const std::vector<Section>& planes, MapKind kind) {
    const Heading heading{title, occasion.moment};
    save(stems_.at(name) + part + occasion.label, heading, draw_maps(font_, heading, planes, kind));
  };
  if (first.imaginary.empty()) return map(name, ".", sections, MapKind::values);

  std::vector<Section> phases = sections;
  for (Section& plane : phases) plane.values = phases_of(plane);
  for (Section& plane : sections) plane.values = std::move(plane.moduli);
  map("|" + name + "|", ".abs.", sections, MapKind::values);
  map("arg " + name, ".arg.", phases, MapKind::angles);
}

void Pictures::draw_curves(const std::string& name, const SectionAxis& axis,
                           std::vector<Curve> curves, const Occasion& occasion) {
  LinePlot plot{.across = axis.name,
                .positions = {},
                .curves = std::move(curves),
                .extent = ValueRange{axis.origin, axis.origin + axis.length}};
  for (std::int64_t i = 0; i < axis.samples; ++i) plot.positions.push_back(axis.position(i));
  if (axis.is_periodic) {
    plot.positions.push_back(axis.origin + axis.length);
    for (Curve& curve : plot.curves) curve.values.push_back(curve.values.front());
  }
  const Heading heading{name, occasion.moment};
  save(stems_.at(name) + "." + occasion.label, heading, draw_plots(font_, heading, {&plot, 1}));
}

void Pictures::draw_table(const std::string& name, const Curve& across, std::vector<Curve> curves) {
  constexpr std::size_t plots_per_page = 12;
  for (std::size_t first = 0; first < curves.size(); first += plots_per_page) {
    std::vector<LinePlot> plots;
    for (std::size_t i = first; i < std::min(first + plots_per_page, curves.size()); ++i) {
      plots.push_back(
          {.across = across.name, .positions = across.values, .may_be_logarithmic = true});
      plots.back().curves.push_back(std::move(curves[i]));
    }
    const Heading heading{name};
    save(first == 0 ? name : fmt::format("{}-{}", name, first / plots_per_page + 1), heading,
         draw_plots(font_, heading, plots));
  }
}

void Pictures::draw_plot(const std::string& name, const std::string& remark, const LinePlot& plot) {
  const Heading heading{name, remark};
  save(name, heading, draw_plots(font_, heading, {&plot, 1}));
}

void Pictures::wait() {
  if (!writing_.valid()) return;
  writing_.get();
  if (ledger_ != nullptr) ledger_->enter(last_file_);
}

void Pictures::save(const std::string& stem, const Heading& heading, Canvas canvas) {
  wait();
  make_folder(folder_);
  last_file_ = folder_ / (stem + ".png");
  if (ledger_ != nullptr) ledger_->make_way_for(last_file_);
  // Where no thread can be started, this policy leaves the work to wait().
  writing_ = std::async(
      std::launch::async | std::launch::deferred, write_png, last_file_, std::move(canvas),
      heading.moment.empty() ? heading.title : heading.title + ", " + heading.moment);
}

std::vector<Curve> read_columns(const std::filesystem::path& path) {
  std::ifstream file(path, std::ios::binary);
  if (!file) return {};
  std::vector<Curve> columns = read_column_names(file);
  for (std::string line; std::getline(file, line);) {
    std::string_view rest = line;
    for (Curve& column : columns) {
      const std::string_view cell = rest.substr(0, rest.find(','));
      double value = std::numeric_limits<double>::quiet_NaN();
      std::from_chars(cell.data(), cell.data() + cell.size(), value);
      column.values.push_back(value);
      rest.remove_prefix(std::min(cell.size() + 1, rest.size()));
    }
  }
  return columns;
}

}  // namespace meshwave::detail
