#include <cerrno>
#include <system_error>
#include <utility>

#include <fmt/format.h>

#include <meshwave/io/pending_file.hpp>
#include <meshwave/mesh/error.hpp>

namespace meshwave::detail {

PendingFile::PendingFile(std::filesystem::path target)
    : target_(std::move(target)), temporary_(target_.string().append(suffix)) {}

PendingFile::~PendingFile() {
  std::error_code ignored;
  std::filesystem::remove(temporary_, ignored);
}

void PendingFile::publish() {
  std::error_code error;
  std::filesystem::rename(temporary_, target_, error);
  if (error) throw_cannot_write(target_, error.message());
}

void throw_cannot_write(const std::filesystem::path& path, std::string_view cause) {
  throw IoError(fmt::format(
      "{}: cannot write: {}. Check the free space and the permissions, or choose another folder.",
      path.string(), cause));
}

std::string last_system_error() { return std::generic_category().message(errno); }

}  // namespace meshwave::detail
