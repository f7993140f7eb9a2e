// The calls to the system that make files safe from a kill, a full disk or another run.
#include <algorithm>
#include <cerrno>
#include <fstream>
#include <system_error>
#include <utility>

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <meshwave/io/pending_file.hpp>
#include <meshwave/mesh/error.hpp>

namespace meshwave::detail {
namespace {

/// A run that ends removes the file, and a lock on a removed file keeps nobody out.
bool still_names(const std::filesystem::path& path, int descriptor) {
  struct stat named{};
  struct stat held{};
  return stat(path.c_str(), &named) == 0 && fstat(descriptor, &held) == 0 &&
         named.st_ino == held.st_ino;
}

}  // namespace

PendingFile::PendingFile(std::filesystem::path target)
    : target_(std::move(target)), temporary_(unused_name(target_.string().append(suffix))) {
  const int descriptor = open(temporary_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
  if (descriptor < 0) throw_cannot_write(target_, last_system_error());
  close(descriptor);
}

PendingFile::~PendingFile() {
  std::error_code ignored;
  if (!is_published_) std::filesystem::remove(temporary_, ignored);
}

void PendingFile::reserve() const {
  const int descriptor = open(temporary_.c_str(), O_WRONLY | O_CLOEXEC);
  const bool has_failed =
      descriptor < 0 || (fallocate(descriptor, 0, 0, lseek(descriptor, 0, SEEK_END)) != 0 &&
                         (errno == ENOSPC || errno == EDQUOT || errno == EFBIG));
  const std::string cause = last_system_error();
  if (descriptor >= 0) close(descriptor);
  if (has_failed) throw_cannot_write(target_, cause);
}

void PendingFile::publish() {
  flush_to_disk(temporary_);
  std::error_code error;
  std::filesystem::rename(temporary_, target_, error);
  if (error) throw_cannot_write(target_, error.message());
  is_published_ = true;
}

void write_whole(const std::filesystem::path& path, std::string_view bytes) {
  PendingFile pending(path);
  std::ofstream file(pending.temporary(), std::ios::binary);
  file << bytes;
  file.close();
  if (!file) throw_cannot_write(path, last_system_error());
  pending.publish();
}

void make_folder(const std::filesystem::path& path) {
  std::error_code error;
  std::filesystem::create_directories(path, error);
  if (error) throw_cannot_write(path, error.message());
}

std::string first_bytes(const std::filesystem::path& path, std::size_t count) {
  std::string bytes(count, '\0');
  std::error_code unreachable;
  if (std::filesystem::is_regular_file(path, unreachable))
    std::ifstream(path, std::ios::binary).read(bytes.data(), std::ssize(bytes));
  return bytes;
}

bool is_present(const std::filesystem::path& path) {
  std::error_code unreachable;
  return std::filesystem::exists(std::filesystem::symlink_status(path, unreachable));
}

bool is_plain_file(const std::filesystem::path& path) {
  std::error_code unreachable;
  return std::filesystem::is_regular_file(std::filesystem::symlink_status(path, unreachable));
}

std::filesystem::path unused_name(const std::filesystem::path& path) {
  std::filesystem::path name = path;
  for (int number = 2; is_present(name); ++number) {
    name.replace_filename(
        fmt::format("{}-{}{}", path.stem().string(), number, path.extension().string()));
  }
  return name;
}

std::vector<std::filesystem::path> entries_of(const std::filesystem::path& folder) {
  std::error_code absent;
  std::vector<std::filesystem::path> entries;
  for (const auto& entry : std::filesystem::directory_iterator(folder, absent))
    entries.push_back(entry.path());
  std::ranges::sort(entries);
  return entries;
}

void flush_to_disk(const std::filesystem::path& path) {
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  // Some file systems cannot flush a folder, and say so with EINVAL.
  const bool has_failed = descriptor < 0 || (fsync(descriptor) != 0 && errno != EINVAL);
  const std::string cause = last_system_error();
  if (descriptor >= 0) close(descriptor);
  if (has_failed) throw_cannot_write(path, cause);
}

void throw_cannot_write(const std::filesystem::path& path, std::string_view cause) {
  throw IoError(fmt::format(
      "{}: cannot write: {}. Check the free space and the permissions, or choose another folder.",
      path.string(), cause));
}

std::string last_system_error() { return std::generic_category().message(errno); }

FolderLock::FolderLock(const std::filesystem::path& folder) : path_(folder / ".meshwave.lock") {
  while (true) {
    descriptor_ = open(path_.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    if (descriptor_ < 0) throw_cannot_write(folder, last_system_error());
    const bool is_taken = flock(descriptor_, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
    if (!is_taken && still_names(path_, descriptor_)) return;
    close(descriptor_);
    if (is_taken) {
      throw InputError(folder.string() +
                       " is in use by another run. Wait for that to end, or choose another folder "
                       "with --out.");
    }
  }
}

FolderLock::~FolderLock() {
  unlink(path_.c_str());
  close(descriptor_);
}

}  // namespace meshwave::detail
