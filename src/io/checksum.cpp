// CRC-32 by zlib, with a share of the file for each rank.
#include <algorithm>
#include <fstream>
#include <string>
#include <string_view>
#include <system_error>
#include <vector>

#include <fmt/format.h>
#include <zlib.h>

#include <meshwave/io/checksum.hpp>
#include <meshwave/io/pending_file.hpp>
#include <meshwave/mesh/collectives.hpp>
#include <meshwave/mesh/error.hpp>
#include <meshwave/mesh/mesh.hpp>

namespace meshwave::detail {
namespace {

[[noreturn]] void throw_cannot_read(const std::filesystem::path& path, std::string_view cause) {
  throw IoError(fmt::format("{}: cannot read: {}.", path.string(), cause));
}

std::int64_t size_of_file(const std::filesystem::path& path, const Communicator& ranks) {
  std::uintmax_t size = 0;
  on_first_rank(ranks, [&] {
    std::error_code error;
    size = std::filesystem::file_size(path, error);
    if (error) throw_cannot_read(path, error.message());
  });
  return static_cast<std::int64_t>(all_gather(ranks, size).front());
}

uLong own_checksum(const std::filesystem::path& path, Stretch bytes) {
  std::ifstream file(path, std::ios::binary);
  file.seekg(bytes.first);
  std::vector<char> piece(std::size_t{1} << 18);
  uLong checksum = 0;
  for (std::int64_t left = bytes.count; left > 0; left -= file.gcount()) {
    if (!file.read(piece.data(), std::min<std::int64_t>(left, std::ssize(piece))))
      throw_cannot_read(path, file.eof() ? "it ends too soon" : last_system_error());
    checksum = crc32_z(checksum, reinterpret_cast<const Bytef*>(piece.data()), file.gcount());
  }
  return checksum;
}

uLong shared_checksum(const std::filesystem::path& path, Stretch bytes, const Communicator& ranks) {
  const auto share_of = [&](int rank) {
    const Stretch share = even_share(bytes.count, ranks.size(), rank);
    return Stretch{bytes.first + share.first, share.count};
  };
  uLong own = 0;
  together(ranks, [&] { own = own_checksum(path, share_of(ranks.rank())); });
  uLong checksum = 0;
  for (int rank = 0; const uLong share : all_gather(ranks, own))
    checksum = crc32_combine(checksum, share, share_of(rank++).count);
  return checksum;
}

std::string block_for(const std::filesystem::path& path, const Communicator& ranks) {
  constexpr std::int64_t first = checksum_block_bytes;
  const std::int64_t bytes = std::max<std::int64_t>(size_of_file(path, ranks) - first, 0);
  const uLong checksum = shared_checksum(path, {first, bytes}, ranks);
  std::string text = fmt::format("meshwave seal\nbytes {}\ncrc32 {:08x}\n", bytes, checksum);
  text.resize(checksum_block_bytes);
  return text;
}

}  // namespace

void write_checksum(const std::filesystem::path& path, const Communicator& ranks) {
  const std::string text = block_for(path, ranks);
  on_first_rank(ranks, [&] {
    std::ofstream file(path, std::ios::binary | std::ios::in);
    file << text;
    file.close();
    if (!file) throw_cannot_write(path, last_system_error());
  });
}

bool has_valid_checksum(const std::filesystem::path& path, const Communicator& ranks) {
  const std::string expected = block_for(path, ranks);
  return !on_any_rank(ranks, first_bytes(path, checksum_block_bytes) != expected);
}

std::uint32_t checksum_of(const std::filesystem::path& path, const Communicator& ranks) {
  return static_cast<std::uint32_t>(shared_checksum(path, {0, size_of_file(path, ranks)}, ranks));
}

}  // namespace meshwave::detail
