// Checksums of whole files, and those that checkpoints carry in their first bytes.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>

#include <meshwave/mesh/communicator.hpp>

namespace meshwave::detail {

enum class Checksum { off, on };

/// The first bytes of a file may hold the size and checksum of all the rest, as text. HDF5 leaves a
/// *user block* of this size alone.
inline constexpr std::size_t checksum_block_bytes = 512;

/// Collective, as is the next: each rank reads a share of the file.
/// @throws IoError, as does the next.
void write_checksum(const std::filesystem::path& path, const Communicator& ranks = {});
/// Whether the file is exactly as it was when its checksum was written.
bool has_valid_checksum(const std::filesystem::path& path, const Communicator& ranks = {});
/// The CRC-32 of any whole file.
std::uint32_t checksum_of(const std::filesystem::path& path, const Communicator& ranks);

}  // namespace meshwave::detail
