// Files that appear only when whole, locks on folders, and questions to the file system.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace meshwave::detail {

/// Keeps a file under a temporary name until it is whole, and removes it if it never becomes so.
class PendingFile {
 public:
  static constexpr std::string_view suffix = ".partial";

  /// Makes an empty file, under a name that nothing else has.
  /// @throws IoError
  explicit PendingFile(std::filesystem::path target);
  PendingFile(const PendingFile&) = delete;
  PendingFile& operator=(const PendingFile&) = delete;
  ~PendingFile();

  const std::filesystem::path& target() const { return target_; }
  /// Where to write.
  const std::filesystem::path& temporary() const { return temporary_; }
  /// Takes room on the disk for the parts that are yet to be written, if the file system can.
  /// @throws IoError
  void reserve() const;
  /// Gives the file, which must be closed, its name, once it has reached the disk.
  /// @throws IoError
  void publish();

 private:
  std::filesystem::path target_;
  std::filesystem::path temporary_;
  bool is_published_ = false;
};

/// Writes a small file, which appears only when whole.
/// @throws IoError
void write_whole(const std::filesystem::path& path, std::string_view bytes);

/// Makes a folder, and those above it.
/// @throws IoError
void make_folder(const std::filesystem::path& path);

/// So many bytes, which are zero beyond the end of the file, or if it is no regular one.
std::string first_bytes(const std::filesystem::path& path, std::size_t count);
/// Whether anything has this name, even a link to nothing.
bool is_present(const std::filesystem::path& path);
/// Whether it is a regular file, and no link to one.
bool is_plain_file(const std::filesystem::path& path);
/// `path` if nothing has that name, or else the first free one of STEM-2.EXTENSION and on.
std::filesystem::path unused_name(const std::filesystem::path& path);
/// What a folder holds, in order; nothing if it cannot be read.
std::vector<std::filesystem::path> entries_of(const std::filesystem::path& folder);

/// Waits until a file, or a folder's list of names, would survive a loss of power.
/// @throws IoError
void flush_to_disk(const std::filesystem::path& path);

/// @throws IoError that names `path` and the cause.
[[noreturn]] void throw_cannot_write(const std::filesystem::path& path, std::string_view cause);
/// The system's words for the present errno.
std::string last_system_error();

/// Keeps other runs out of a folder. The system frees the lock however the process ends, so a file
/// that is left behind blocks nobody. On a file system without locks it does nothing.
class FolderLock {
 public:
  /// @throws InputError if another run has the folder; IoError if it cannot be written.
  explicit FolderLock(const std::filesystem::path& folder);
  FolderLock(const FolderLock&) = delete;
  FolderLock& operator=(const FolderLock&) = delete;
  ~FolderLock();

 private:
  std::filesystem::path path_;
  int descriptor_ = -1;
};

}  // namespace meshwave::detail
