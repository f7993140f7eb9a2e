// Draws the fields and tables of a run into a folder.
#pragma once

#include <filesystem>
#include <future>
#include <map>
#include <string>
#include <vector>

#include <meshwave/io/file_ledger.hpp>
#include <meshwave/io/picture/line_plot.hpp>
#include <meshwave/io/picture/section.hpp>

namespace meshwave::detail {

/// When a picture was taken.
struct Occasion {
  /// For the file's name: a snapshot's number, or "final".
  std::string label;
  /// For the heading, as in "t = 30".
  std::string moment;
};

/// Draws the PNG files of a folder, as docs/reference/pictures.md describes them. It makes the
/// folder when it first needs it. Every member throws IoError.
class Pictures {
 public:
  /// `names` are all that will be drawn, which get distinct files. The files are entered in
  /// `ledger`, if one is given.
  Pictures(std::filesystem::path folder, const std::vector<std::string>& names,
           FileLedger* ledger = nullptr);

  /// One picture, or two for the modulus and the phase of complex planes.
  void draw(const std::string& name, std::vector<Section> sections, const Occasion& occasion);
  /// One picture with several curves, which are at the samples of `axis`.
  void draw_curves(const std::string& name, const SectionAxis& axis, std::vector<Curve> curves,
                   const Occasion& occasion);
  /// Each curve against `across`, on axes of its own, in NAME.png and if need be NAME-2.png and on.
  void draw_table(const std::string& name, const Curve& across, std::vector<Curve> curves);
  /// One plot of a table, in NAME.png, with a remark in its heading.
  void draw_plot(const std::string& name, const std::string& remark, const LinePlot& plot);

  /// Another thread compresses and writes the last picture, while the caller waits for the disk to
  /// take a snapshot. This returns once the picture is there.
  void wait();

 private:
  void save(const std::string& stem, const Heading& heading, Canvas canvas);

  std::filesystem::path folder_;
  std::map<std::string, std::string> stems_;
  FileLedger* ledger_;
  Font font_;
  std::filesystem::path last_file_;
  std::future<void> writing_;
};

/// The columns of a table that DiagnosticsFile wrote, or none if it is not there. A cell that is
/// missing or is not a number counts as NaN.
std::vector<Curve> read_columns(const std::filesystem::path& path);

}  // namespace meshwave::detail
