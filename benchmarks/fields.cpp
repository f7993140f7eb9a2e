// Usage: bench_fields SIDE THREADS SECONDS
//
// Times operations on fields of SIDE^3 doubles, each beside a hand-written loop and Eigen, for
// about SECONDS each. Prints one line for each: its name, the arrays that it touches, and the least
// seconds of the triad, meshwave, the loop and Eigen, which take turns. Fails if answers differ.

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdio>
#include <functional>
#include <stdexcept>
#include <string>
#include <vector>

#include <fmt/core.h>
#include <omp.h>

#include <meshwave/fields/finite_difference.hpp>
#include <meshwave/fields/reductions.hpp>

#include "field_loops.hpp"
#include "timing.hpp"

namespace {

using namespace meshwave;

struct FieldSet {
  Field<double> u, x, y, w;

  FieldSet(const MeshExecutor& executor, std::int64_t side)
      : FieldSet(Mesh(executor, {.points = {side, side, side}})) {}
  explicit FieldSet(const Mesh& mesh) : u(mesh), x(mesh), y(mesh), w(mesh) {
    std::uint32_t stream = 0;
    for (Field<double>* field : {&u, &x, &y, &w}) *field = random_uniform(1, stream++);
  }

  RawArrays raw() {
    return {u.mesh().points().x, u.view().data(), x.view().data(), y.view().data(),
            w.view().data()};
  }
};

struct FieldOperation {
  const char* name;
  int arrays;
  /// Each sets u and gives 0, or else gives the result of a reduction.
  double (*with_meshwave)(FieldSet&);
  PeerLoops peers;
};

std::vector<FieldOperation> field_operations() {
  static constexpr double a = RawArrays::a;
  // clang-format off
  return {
      {"u = x + a*y", 3, [](FieldSet& f) { f.u = f.x + a * f.y; return 0.0; }, triad_loops()},
      {"u = a*x + w*y - x*x*x", 4,
       [](FieldSet& f) { f.u = a * f.x + f.w * f.y - f.x * f.x * f.x; return 0.0; }, cubic_loops()},
      {"u = a*x + exp(-w)*y", 4,
       [](FieldSet& f) { f.u = a * f.x + exp(-f.w) * f.y; return 0.0; }, decay_loops()},
      {"sum(x)", 1, [](FieldSet& f) { return sum(f.x); }, sum_loops()},
      {"dot(x, y)", 2, [](FieldSet& f) { return dot(f.x, f.y); }, dot_loops()},
      {"norm2(x - y)", 2, [](FieldSet& f) { return norm2(f.x - f.y); }, distance_loops()},
      {"max(x)", 1, [](FieldSet& f) { return max(f.x); }, max_loops()},
      {"max_point(x)", 1, [](FieldSet& f) { return max_point(f.x).value; }, max_point_loops()},
      {"7-point Laplacian", 2,
       [](FieldSet& f) { finite_difference_laplacian(f.x, f.u); return 0.0; }, laplacian_loops()}};
  // clang-format on
}

void compare_answers(const FieldOperation& operation, FieldSet& fields) {
  fields.u = 0;
  const double ours = operation.with_meshwave(fields);
  const Field<double> our_u = fields.u.copy("ours");
  for (const auto peer : {operation.peers.by_hand, operation.peers.with_eigen}) {
    if (peer == nullptr) continue;
    fields.u = 0;
    const double theirs = peer(fields.raw());
    // The peers' long running sums lose some digits.
    if (std::abs(ours - theirs) <= 1e-10 * std::abs(theirs) &&
        norm_max(our_u - fields.u) <= 1e-13 * norm_max(fields.u)) {
      continue;
    }
    throw std::runtime_error(fmt::format("the answers of {} differ", operation.name));
  }
}

void time_operation(const FieldOperation& operation, FieldSet& fields, double seconds) {
  const RawArrays raw = fields.raw();
  const auto on_raw = [&](PeerLoops::Loop loop) -> std::function<void()> {
    if (loop == nullptr) return nullptr;
    return [&raw, loop] { loop(raw); };
  };
  const std::array<std::function<void()>, 4> programs{
      on_raw(triad_loops().by_hand), [&] { operation.with_meshwave(fields); },
      on_raw(operation.peers.by_hand), on_raw(operation.peers.with_eigen)};
  // A small mesh is swept several times in a turn, so that it is in cache and the clock is cheap.
  const std::int64_t sweeps = std::max<std::int64_t>(1, (1 << 20) / raw.count());

  std::array<double, 4> least{HUGE_VAL, HUGE_VAL, HUGE_VAL, HUGE_VAL};
  double spent = 0;
  do {
    for (std::size_t i = 0; i < programs.size(); ++i) {
      if (!programs.at(i)) continue;
      const double turn = seconds_of([&] {
        for (std::int64_t sweep = 0; sweep < sweeps; ++sweep) programs.at(i)();
      });
      least.at(i) = std::min(least.at(i), turn / static_cast<double>(sweeps));
      spent += turn;
    }
  } while (spent < seconds);
  fmt::print("{}\t{}\t{:.4g}\t{:.4g}\t{:.4g}\t{:.4g}\n", operation.name, operation.arrays, least[0],
             least[1], least[2], least[3]);
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 4) throw std::runtime_error("usage: bench_fields SIDE THREADS SECONDS");
  const MeshExecutor executor("cpu", {.threads = std::stoi(argv[2])});
  omp_set_num_threads(executor.threads());
  FieldSet fields(executor, std::stoi(argv[1]));
  for (const FieldOperation& operation : field_operations()) {
    compare_answers(operation, fields);
    time_operation(operation, fields, std::stod(argv[3]));
  }
} catch (const std::exception& error) {
  std::fprintf(stderr, "error: %s\n", error.what());
  return 1;
}
