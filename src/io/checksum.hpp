#pragma once

// A seal is the first bytes of a file: the size and checksum of all the rest, as text.

#include <cstddef>
#include <cstdint>
#include <filesystem>

#include <meshwave/mesh/communicator.hpp>

namespace meshwave::detail {

enum class Sealing { off, on };

/// HDF5 leaves a *user block* of this size alone.
inline constexpr std::size_t seal_bytes = 512;

/// Collective, as is the next: each rank reads a share of the file.
/// @throws IoError, as does the next.
void seal(const std::filesystem::path& path, const Communicator& ranks = {});
/// Whether the file is exactly as it was when it was sealed.
bool has_intact_seal(const std::filesystem::path& path, const Communicator& ranks = {});
/// The CRC-32 of any whole file.
std::uint32_t checksum_of(const std::filesystem::path& path, const Communicator& ranks);

}  // namespace meshwave::detail
