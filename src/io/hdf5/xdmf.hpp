// The XDMF file through which ParaView and VisIt open a run.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include <meshwave/io/file_ledger.hpp>
#include <meshwave/mesh/box.hpp>

namespace meshwave::detail {

/// Values at each point, and where an XDMF reader finds them in a snapshot.
struct XdmfArray {
  std::string name;
  /// 1; 2 for a complex field; 3 for a vector.
  int components = 1;
  int bytes = 8;
  /// Its path in the file, or else where its bytes start.
  std::string dataset{};
  std::optional<std::uint64_t> offset{};

  friend bool operator==(const XdmfArray&, const XdmfArray&) = default;
};

/// All that XDMF must say about a snapshot.
struct XdmfLayout {
  int dimension = 0;
  Extents points;
  bool has_positions = false;
  std::vector<XdmfArray> arrays;

  friend bool operator==(const XdmfLayout&, const XdmfLayout&) = default;
};

/// An XDMF file that shows the snapshots of one run as a time series.
class XdmfSeries {
 public:
  /// Writes nothing. The file will be entered in `ledger`, if one is given.
  explicit XdmfSeries(std::filesystem::path path, FileLedger* ledger = nullptr);

  /// Notes the next snapshot, which is in or below the file's folder. One that is gone is left out.
  /// It may be the last one again, and may have another mesh than those before.
  void add(const std::filesystem::path& snapshot, double time);

  /// Whether there is a snapshot that the file lacks.
  bool is_behind() const { return is_behind_; }
  /// Writes the whole file, if it is behind. It appears only when whole.
  /// @throws IoError
  void write();

 private:
  struct Entry {
    /// From the file's folder.
    std::string file;
    double time;
    std::size_t layout;
  };

  std::filesystem::path path_;
  FileLedger* ledger_;
  std::vector<XdmfLayout> layouts_;
  std::vector<Entry> entries_;
  bool is_behind_ = false;
};

/// Whether the file begins and ends as those of XdmfSeries do.
bool is_own_xdmf(const std::filesystem::path& path);

}  // namespace meshwave::detail
