#include <fstream>
#include <utility>

#include <fmt/core.h>

#include <meshwave/mesh/error.hpp>
#include <meshwave/mesh/support/hash.hpp>
#include <meshwave/mesh/tuning_file.hpp>

namespace meshwave::detail {
namespace {

constexpr const char* automatic = "automatic";

std::string with_checksum(const std::string& text) {
  return fmt::format("{}\t{:08x}", text, stable_hash(text));
}

}  // namespace

TuningFile::TuningFile(std::filesystem::path path, const std::string& device)
    : path_(std::move(path)), prefix_(fmt::format("meshwave {}\t{}\t", MESHWAVE_VERSION, device)) {}

std::optional<TuningFile::Winner> TuningFile::find(const std::string& launch) const {
  const std::string key = prefix_ + launch + '\t';
  std::optional<Winner> latest;
  std::ifstream file(path_);
  for (std::string line; std::getline(file, line);) {
    if (!line.starts_with(key)) continue;
    const std::string block = line.substr(key.size(), line.find('\t', key.size()) - key.size());
    if (line != with_checksum(key + block)) continue;
    try {
      latest.emplace(block == automatic ? Winner{} : BlockSize::parse(block));
    } catch (const InputError&) {
      continue;
    }
  }
  return latest;
}

bool TuningFile::store(const std::string& launch, const Winner& winner) const {
  // One appended write needs no lock between programs. Its leading newline ends any torn line.
  const std::string block = winner ? to_string(*winner) : automatic;
  std::ofstream file(path_, std::ios::app);
  file << '\n' + with_checksum(prefix_ + launch + '\t' + block) << std::flush;
  return file.good();
}

}  // namespace meshwave::detail
