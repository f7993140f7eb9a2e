// A run from C++, with error control and the program's output. It is stopped halfway, and resumed
// from its checkpoint. The equation is the logistic one at each point, du/dt = u (1 - u).
//
//   build/examples/checkpoint [auto|cpu|cuda|check]

#include <cmath>
#include <cstdio>
#include <string>

#include <meshwave/fields/reductions.hpp>
#include <meshwave/mesh/error.hpp>
#include <meshwave/run/runner.hpp>

using namespace meshwave;

class StopHalfway : public Observer {
 public:
  void notify(const Event& event) override {
    if (!event.text.empty()) std::puts(event.text.c_str());
    share_ = event.share.value_or(share_);
  }
  bool wants_stop() override { return share_ >= 0.5; }

 private:
  double share_ = 0;
};

int main(int argc, char** argv) try {
  const std::string device = argc > 1 ? argv[1] : "auto";
  const std::string folder = "logistic_" + device + ".out";
  const Mesh mesh(MeshExecutor(device), {.points = {32}});
  const PdeProblem problem{
      .equations = {{.name = "u", .initial = {"1/(3 + cos(2*pi*x))"}, .rhs = {"u*(1 - u)"}}},
      .diagnostics = {{"level", {"mean(u)"}}},
      .error_control = ErrorControl{1e-8}};
  const RunTimes times{.end = 2, .snapshot_every = 0.5};

  StopHalfway observer;
  const auto first = make_simulation(mesh, problem, times);
  const Record half = Runner(*first, {.directory = folder, .overwrite = true}, observer).run();
  std::printf("%s at t = %g\n", half["status"].text().c_str(), half["time"].number());

  const auto second = make_simulation(mesh, problem, times);
  const Record report = Runner(*second, {.directory = folder, .resume = true}).run();
  std::printf("mean(u) = %.8f at the end\n", report["diagnostics"]["level"].number());

  Field<double> u(mesh, "u");
  second->solver().get("u", u);
  const double error =
      norm_max(u - 1 / (1 + (2 + cos(2 * math::pi<> * coordinates::x)) * std::exp(-times.end)));
  std::printf("error %.1e\n", error);
  return half["status"].text() == "stopped" && error < 1e-7 ? 0 : 1;
} catch (const Error& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
