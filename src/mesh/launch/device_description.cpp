// The limits of the known GPU architectures.

#include <algorithm>
#include <cctype>
#include <charconv>

#include <fmt/core.h>

#include <meshwave/mesh/launch/device_description.hpp>

namespace meshwave {
namespace {

constexpr std::int64_t kib = 1024;
constexpr std::int64_t max_int32 = 2147483647;

/// What differs between NVIDIA's architectures and follows no rule.
struct NvidiaRow {
  int version;
  int threads_per_sm;
  int blocks_per_sm;
  int barriers_per_sm;
  int kibiregisters_per_sm;
  int kibiregisters_per_block;
  int shared_kib_per_sm;
  int shared_kib_per_block;
};

// clang-format off
constexpr NvidiaRow nvidia_rows[] = {
    // sm threads blocks barriers  registers    shared
    { 20,  1536,    8,      0,      32, 32,    48,  48},  // Fermi
    { 21,  1536,    8,      0,      32, 32,    48,  48},
    { 30,  2048,   16,      0,      64, 64,    48,  48},  // Kepler
    { 32,  2048,   16,      0,      64, 32,    48,  48},
    { 35,  2048,   16,      0,      64, 64,    48,  48},
    { 37,  2048,   16,      0,     128, 64,   112,  48},
    { 50,  2048,   32,      0,      64, 64,    64,  48},  // Maxwell
    { 52,  2048,   32,      0,      64, 64,    96,  48},
    { 53,  2048,   32,      0,      64, 32,    64,  48},
    { 60,  2048,   32,      0,      64, 64,    64,  48},  // Pascal
    { 61,  2048,   32,      0,      64, 64,    96,  48},
    { 62,  2048,   32,      0,      64, 32,    64,  48},
    { 70,  2048,   32,      0,      64, 64,    96,  96},  // Volta
    { 72,  2048,   32,      0,      64, 64,    96,  96},
    { 75,  1024,   16,      0,      64, 64,    64,  64},  // Turing
    { 80,  2048,   32,      0,      64, 64,   164, 163},  // Ampere
    { 86,  1536,   16,      0,      64, 64,   100,  99},
    { 87,  1536,   16,      0,      64, 64,   164, 163},
    { 88,  1536,   16,      0,      64, 64,   100,  99},
    { 89,  1536,   24,      0,      64, 64,   100,  99},  // Ada
    { 90,  2048,   32,     64,      64, 64,   228, 227},  // Hopper
    {100,  2048,   32,     64,      64, 64,   228, 227},  // Blackwell
    {101,  1536,   24,     24,      64, 64,   228, 227},  // sm_110's name before CUDA 13
    {103,  2048,   32,     64,      64, 64,   228, 227},
    {110,  1536,   24,     24,      64, 64,   228, 227},
    {120,  1536,   24,     24,      64, 64,   100,  99},
    {121,  1536,   24,     24,      64, 64,   100,  99},
};
// clang-format on

/// AMD states its limits for one of the four SIMDs, and its registers for one lane.
struct AmdRow {
  int version;
  int waves_per_simd;
  int registers_per_lane;
  int register_granule;
  int max_registers_per_thread;
};

constexpr AmdRow gcn_row{0x900, 10, 256, 4, 256};
constexpr AmdRow rdna_row{0x1030, 16, 1024, 16, 256};
constexpr AmdRow amd_rows[] = {
    {0x803, 10, 256, 4, 256},
    gcn_row,
    {0x906, 10, 256, 4, 256},
    {0x908, 10, 256, 4, 256},
    {0x90a, 8, 512, 8, 512},
    {0x942, 8, 512, 8, 512},
    rdna_row,
    {0x1100, 16, 1536, 24, 256},
    {0x1102, 16, 1024, 16, 256},
};
constexpr int first_rdna_version = 0x1000;

std::vector<int> carveouts_kib(const NvidiaRow& row) {
  if (row.version < 70) return {};
  if (row.version == 75) return {32, 64};
  if (row.version < 80) return {0, 8, 16, 32, 64, 96};
  std::vector<int> sizes{0, 8, 16, 32, 64, 100, 132, 164, 196, 228};
  std::erase_if(sizes, [&](int size) { return size > row.shared_kib_per_sm; });
  return sizes;
}

DeviceDescription describe(const NvidiaRow& row) {
  const bool fermi = row.version < 30;
  const bool from_ampere = row.version >= 80;
  DeviceDescription device;
  if (!fermi) device.max_grid.x = max_int32;
  device.max_threads_per_sm = row.threads_per_sm;
  device.max_blocks_per_sm = row.blocks_per_sm;
  device.barriers_per_sm = row.barriers_per_sm;
  device.registers_per_sm = row.kibiregisters_per_sm * 1024;
  device.max_registers_per_block = row.kibiregisters_per_block * 1024;
  device.max_registers_per_thread = row.version <= 30 ? 63 : 255;
  device.register_partitions = fermi || row.version == 60 ? 2 : 4;
  device.register_unit = fermi ? 64 : 256;
  device.shared_bytes_per_sm = row.shared_kib_per_sm * kib;
  device.shared_bytes_per_block_optin = row.shared_kib_per_block * kib;
  device.shared_bytes_reserved_per_block = from_ampere ? kib : 0;
  device.shared_unit = fermi || from_ampere ? 128 : 256;
  device.shared_carveouts_kib = carveouts_kib(row);
  return device;
}

/// RDNA is described as compilers use it by default: waves of 32, on work-group processors.
DeviceDescription describe(const AmdRow& row) {
  const bool rdna = row.version >= first_rdna_version;
  DeviceDescription device;
  device.warp_size = rdna ? 32 : 64;
  device.max_block = {1024, 1024, 1024};
  device.max_grid.x = max_int32;
  device.max_threads_per_grid_axis = 4294967295;
  device.max_blocks_per_sm = device.register_partitions * row.waves_per_simd;
  device.max_threads_per_sm = device.max_blocks_per_sm * device.warp_size;
  device.barriers_per_sm = rdna ? 32 : 16;
  device.registers_per_sm = device.register_partitions * row.registers_per_lane * device.warp_size;
  device.max_registers_per_block = device.registers_per_sm;
  device.max_registers_per_thread = row.max_registers_per_thread;
  device.register_unit = row.register_granule * device.warp_size;
  device.scalar_registers_per_partition = rdna ? 0 : 800;
  device.shared_bytes_per_sm = (rdna ? 128 : 64) * kib;
  device.shared_bytes_per_block = device.shared_bytes_per_block_optin = 64 * kib;
  device.shared_unit = 512;
  return device;
}

/// The number that is all of `digits`, or 0.
int whole_number(const std::string& digits, int base) {
  int number = 0;
  const char* last = digits.data() + digits.size();
  const auto [end, error] = std::from_chars(digits.data(), last, number, base);
  return error == std::errc{} && end == last ? std::max(number, 0) : 0;
}

Architecture parse_architecture(std::string_view name) {
  std::string text(name.substr(0, name.find(':')));
  for (char& c : text) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  if (text.starts_with("gfx")) return {GpuVendor::amd, whole_number(text.substr(3), 16)};
  // sm_90a and sm_100f add instructions, and change no limit.
  if (text.ends_with('a') || text.ends_with('f')) text.pop_back();
  for (const std::string_view prefix : {"sm_", "compute_"}) {
    if (text.starts_with(prefix)) {
      return {GpuVendor::nvidia, whole_number(text.substr(prefix.size()), 10)};
    }
  }
  return {};
}

std::string name_of(Architecture id) {
  return id.vendor == GpuVendor::amd ? fmt::format("gfx{:x}", id.version)
                                     : fmt::format("sm_{}", id.version);
}

}  // namespace

DeviceDescription describe_architecture(std::string_view name) {
  const Architecture id = parse_architecture(name);
  DeviceDescription device;
  const auto look_up = [&](const auto& rows) {
    for (const auto& row : rows) {
      if (row.version != id.version) continue;
      device = describe(row);
      device.is_known = true;
    }
  };
  if (id.vendor == GpuVendor::amd) {
    device = describe(id.version >= first_rdna_version ? rdna_row : gcn_row);
    look_up(amd_rows);
  } else {
    look_up(nvidia_rows);
  }
  device.architecture = id.version != 0 ? name_of(id) : std::string(name);
  device.vendor = id.vendor;
  device.version = id.version;
  return device;
}

std::vector<std::string> known_architectures() {
  std::vector<std::string> names;
  names.reserve(std::size(nvidia_rows) + std::size(amd_rows));
  for (const auto& row : nvidia_rows) names.push_back(name_of({GpuVendor::nvidia, row.version}));
  for (const auto& row : amd_rows) names.push_back(name_of({GpuVendor::amd, row.version}));
  return names;
}

std::vector<std::string> detail::warnings_about(const DeviceDescription& device) {
  if (device.is_known) return {};
  const auto names = known_architectures();
  const std::size_t first_amd = std::size(nvidia_rows);
  return {fmt::format(
      "The architecture \"{}\" is unknown, so safe defaults stand in for any limit that no device "
      "has reported. Known ones range from {} to {} and from {} to {}.",
      device.architecture, names.front(), names[first_amd - 1], names[first_amd], names.back())};
}

}  // namespace meshwave
