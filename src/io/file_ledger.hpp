// The list that tells a run's files from a user's.
#pragma once

#include <cstdint>
#include <filesystem>
#include <fstream>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace meshwave::detail {

/// The list of the files that runs have written in a folder, with the size and checksum of each.
/// It tells them from a user's files, and from those that a user has changed since.
///
/// It is kept in the folder, and grows by a line with each change. One process uses it, and gives
/// it paths that start with the folder's. Members that touch a file throw IoError.
class FileLedger {
 public:
  using Warn = std::function<void(const std::string&)>;

  static constexpr const char* file_name = ".meshwave.files";

  enum class State {
    absent,
    open,  ///< Its run is under way or was killed, so it may lack the latest files
    closed
  };

  /// Writes nothing before open().
  FileLedger(const std::filesystem::path& folder, Warn warn);

  /// Takes up the list that the folder has, if any.
  void read();

  State state() const { return state_; }
  /// All that it lists, whatever has become of them.
  std::vector<std::filesystem::path> files() const;
  bool lists(const std::filesystem::path& file) const;
  /// Whether the file is listed, and is as it was written. That may take reading it, once.
  bool is_intact(const std::filesystem::path& file);
  bool has_shrunk(const std::filesystem::path& file) const;

  /// Writes the list anew, without the files that are gone. Changes then go into it as they come.
  void open();
  /// Enters the claimed files as they are now, and marks the list as complete.
  void close();

  /// Takes a file for the run's own, whatever it holds, until it is entered.
  void claim(const std::filesystem::path& file);
  /// Claims a name that is about to be written. Somebody else's file gets another, with a warning.
  void make_way_for(const std::filesystem::path& file);
  /// Lists a file as it is now.
  void enter(const std::filesystem::path& file, std::optional<std::uint32_t> checksum = {});
  void remove(const std::filesystem::path& file);
  /// Returns false, and does nothing, if `to` is on another file system.
  bool move(const std::filesystem::path& from, const std::filesystem::path& to);
  /// Takes none of the files for a run's any more.
  void forget_all() { entries_.clear(); }

 private:
  struct Contents {
    std::uintmax_t bytes = 0;
    std::uint32_t checksum = 0;
    /// Of the file when this process last found it to match.
    std::optional<std::filesystem::file_time_type> matched{};
  };

  std::string name_of(const std::filesystem::path& file) const;
  void read_line(const std::string& line);
  static std::string line_for(const std::string& name, const std::optional<Contents>& contents);
  void set(const std::filesystem::path& file, const std::optional<Contents>& contents);
  void rewrite(State state);

  /// With a separator at its end.
  std::string folder_;
  std::filesystem::path path_;
  Warn warn_;
  State state_ = State::absent;
  /// A claimed file has no contents.
  std::map<std::string, std::optional<Contents>> entries_;
  std::ofstream journal_;
};

}  // namespace meshwave::detail
