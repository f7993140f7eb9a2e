// Times the steps of one workload. Several contenders take turns in short rounds, so that noise on
// the machine falls on all alike, and at the end their answers are compared with the first's.
//
//   bench_steps cahn_hilliard 64x64x64 2 meshwave fftw

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <exception>
#include <string>
#include <vector>

#include <fmt/core.h>

#include <meshwave/mesh/error.hpp>

#include "workloads.hpp"

namespace {

using hand_written::Program;
using hand_written::Values;
using namespace meshwave;

template <class Real>
class Meshwave final : public Program {
 public:
  Meshwave(const Workload& workload, int threads)
      : workload_(workload),
        mesh_(MeshExecutor("cpu", {.threads = threads}), workload.geometry),
        solver_(mesh_, workload.problem) {}

  void step() override { solver_.step(workload_.step); }

  Values values() override {
    Values all;
    for (const Equation& equation : workload_.problem.equations) {
      all.push_back(equation.type == FieldType::real ? values_of<Real>(equation.name)
                                                     : values_of<Complex<Real>>(equation.name));
    }
    return all;
  }

 private:
  template <class T>
  std::vector<double> values_of(const std::string& name) {
    Field<T> field(mesh_);
    solver_.get(name, field);
    const auto* const first = reinterpret_cast<const Real*>(field.host_view().data());
    return {first, first + mesh_.points().count() * (sizeof(T) / sizeof(Real))};
  }

  const Workload& workload_;
  Mesh mesh_;
  PdeSolver<Real> solver_;
};

template <class Work>
double seconds_of(const Work& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

double median(std::vector<double> values) {
  std::ranges::sort(values);
  return values[values.size() / 2];
}

double largest_difference(const Values& a, const Values& b) {
  double largest = 0;
  for (std::size_t field = 0; field < a.size(); ++field) {
    for (std::size_t i = 0; i < a[field].size(); ++i) {
      largest = math::max(largest, std::abs(a[field][i] - b[field][i]));
    }
  }
  return largest;
}

struct Contender {
  std::string name;
  std::unique_ptr<Program> program{};
  double setup_seconds = 0;
  /// For one step, in each round.
  std::vector<double> seconds{};
};

Contender enter(const std::string& name, const Workload& workload, int threads) {
  Contender contender{name};
  const Values start = name == "fftw" ? Meshwave<double>(workload, threads).values() : Values{};
  contender.setup_seconds = seconds_of([&] {
    if (name == "meshwave") {
      contender.program = std::make_unique<Meshwave<double>>(workload, threads);
    } else if (name == "single") {
      contender.program = std::make_unique<Meshwave<float>>(workload, threads);
    } else if (name == "fftw") {
      const auto& [points, length, origin] = workload.geometry;
      contender.program = workload.make_peer({points, length, workload.step, threads}, start);
    } else {
      throw InputError("There is no contender \"" + name + "\". Choose meshwave, single or fftw.");
    }
    // meshwave fills its tables in its first step.
    contender.program->step();
  });
  return contender;
}

std::vector<std::int64_t> parse_points(std::string text) {
  std::vector<std::int64_t> points;
  for (std::size_t used = 0; !text.empty(); text.erase(0, used + 1))
    points.push_back(std::stoll(text, &used));
  return points;
}

int run(const std::vector<std::string>& arguments) {
  const Workload workload = make_workload(arguments[0], parse_points(arguments[1]));
  const int threads = std::stoi(arguments[2]);
  std::vector<Contender> contenders;
  for (std::size_t i = 3; i < arguments.size(); ++i)
    contenders.push_back(enter(arguments[i], workload, threads));

  // Rounds are long enough to refill the caches, and all take the same steps.
  constexpr int rounds = 15;
  constexpr double round_seconds = 0.15;
  double slowest = 0;
  for (Contender& c : contenders)
    slowest = std::max(slowest, seconds_of([&] { c.program->step(); }));
  const int steps = static_cast<int>(std::clamp(round_seconds / slowest, 1.0, 100.0));
  for (int round = 0; round < rounds; ++round) {
    for (Contender& c : contenders) {
      const auto take_steps = [&] {
        for (int i = 0; i < steps; ++i) c.program->step();
      };
      c.seconds.push_back(seconds_of(take_steps) / steps);
    }
  }

  bool all_agree = true;
  const Values reference = contenders[0].program->values();
  for (const Contender& c : contenders) {
    std::vector<double> ratios(rounds);
    std::ranges::transform(c.seconds, contenders[0].seconds, ratios.begin(), std::divides());
    const double difference = largest_difference(c.program->values(), reference);
    all_agree = all_agree && difference < (c.name == "single" ? 1e-2 : 1e-9);
    fmt::print(
        R"({{"name": "{}", "ms": {:.4g}, "best_ms": {:.4g}, "ratio": {:.3f}, "setup_s": {:.2f}, "difference": {:.1e}}})"
        "\n",
        c.name, 1e3 * median(c.seconds), 1e3 * std::ranges::min(c.seconds), median(ratios),
        c.setup_seconds, difference);
  }
  if (!all_agree) throw Error("The answers differ, so these times mean nothing.");
  return 0;
}

}  // namespace

int main(int argc, char** argv) {
  try {
    if (argc < 5) throw InputError("Usage: bench_steps WORKLOAD NXxNY[xNZ] THREADS CONTENDER...");
    return run({argv + 1, argv + argc});
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}
