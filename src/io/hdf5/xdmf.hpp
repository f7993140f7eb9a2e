#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include <meshwave/io/file_ledger.hpp>
#include <meshwave/io/hdf5/xdmf_layout.hpp>

namespace meshwave::detail {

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
