// Solves a problem of benchmarks/race with its hand-written program, and times the steps.
//
//   bench_race cahn_hilliard 256 192 200 1700 start final
//
// The files hold raw doubles, x fastest. To run on MKL, preload its libmkl_rt.

#include <cmath>
#include <cstdio>
#include <exception>
#include <filesystem>
#include <fstream>
#include <numbers>
#include <stdexcept>
#include <string>
#include <vector>

#include <dlfcn.h>
#include <fmt/core.h>

#include "hand_written.hpp"
#include "timing.hpp"

namespace {

using hand_written::Setting;

std::vector<double> optical_lattice(const Setting& setting) {
  const std::int64_t side = setting.points[0];
  const auto wave = [&](std::int64_t i) {
    const double place = setting.length[0] * static_cast<double>(i) / static_cast<double>(side);
    return std::cos(std::numbers::pi * place / 8);
  };
  std::vector<double> potential(side * side);
  for (std::int64_t i = 0; i < side * side; ++i) potential[i] = wave(i % side) * wave(i / side) / 2;
  return potential;
}

std::vector<double> read_values(const std::string& path, std::size_t count) {
  std::vector<double> values(count);
  const auto bytes = static_cast<std::streamsize>(count * sizeof(double));
  if (std::filesystem::file_size(path) != count * sizeof(double) ||
      !std::ifstream(path, std::ios::binary).read(reinterpret_cast<char*>(values.data()), bytes))
    throw std::runtime_error(fmt::format("{} does not hold {} doubles.", path, count));
  return values;
}

void write_values(const std::string& path, const std::vector<double>& values) {
  const auto bytes = static_cast<std::streamsize>(values.size() * sizeof(double));
  std::ofstream file(path, std::ios::binary);
  if (!file.write(reinterpret_cast<const char*>(values.data()), bytes).flush())
    throw std::runtime_error("Cannot write " + path + ".");
}

std::unique_ptr<hand_written::Program> make_program(const std::string& name, const Setting& setting,
                                                    const std::string& start_file) {
  const auto start = [&](int parts) {
    return hand_written::Values{
        read_values(start_file, parts * setting.points[0] * setting.points[1])};
  };
  if (name == "cahn_hilliard") return hand_written::cahn_hilliard(setting, start(1));
  if (name == "gross_pitaevskii")
    return hand_written::gross_pitaevskii(setting, start(2), optical_lattice(setting));
  if (name == "navier_stokes") return hand_written::vorticity(setting, start(1), 0.0005);
  if (name == "swift_hohenberg") return hand_written::swift_hohenberg(setting, start(1), 0.3);
  throw std::invalid_argument("There is no problem \"" + name + "\" in benchmarks/race.");
}

/// The file that serves FFTW's interface to this process.
std::string transform_library() {
  Dl_info found{};
  return dladdr(dlsym(RTLD_DEFAULT, "fftw_execute_dft"), &found) != 0 ? found.dli_fname : "";
}

void run(const std::vector<std::string>& arguments) {
  if (arguments.size() != 7)
    throw std::invalid_argument("Usage: bench_race PROBLEM SIDE LENGTH END STEPS START FINAL");
  const std::int64_t side = std::stoll(arguments[1]);
  const double length = std::stod(arguments[2]);
  const int steps = std::stoi(arguments[4]);
  if (side < 2 || steps < 1) throw std::invalid_argument("SIDE or STEPS is too small.");
  const Setting setting{{side, side}, {length, length}, std::stod(arguments[3]) / steps, 1};

  const auto program = make_program(arguments[0], setting, arguments[5]);
  const double seconds = seconds_of([&] {
    for (int i = 0; i < steps; ++i) program->step();
  });
  write_values(arguments[6], program->values()[0]);
  fmt::print("{}\n{}\n", seconds, transform_library());
}

}  // namespace

int main(int argc, char** argv) {
  try {
    run({argv + 1, argv + argc});
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}
