#pragma once

#include <cstdint>
#include <memory>
#include <vector>

// What a careful programmer writes with FFTW for each workload: measured plans, FFTW's threads,
// tabulated coefficients, and all work between two transforms fused into one OpenMP loop. It shares
// no code with meshwave, so it also checks meshwave's answers.

namespace hand_written {

struct Setting {
  /// x first; two or three axes.
  std::vector<std::int64_t> points;
  std::vector<double> length;
  double step;
  int threads;
  /// Plan with FFTW_PATIENT instead of FFTW_MEASURE.
  bool is_patient = false;
};

/// The points of each field, x fastest. Complex values are interleaved.
using Values = std::vector<std::vector<double>>;

/// Takes ETDRK4 steps.
class Program {
 public:
  virtual ~Program() = default;
  virtual void step() = 0;
  virtual Values values() = 0;
};

/// c' = laplacian(c^3 - c - laplacian(c))
std::unique_ptr<Program> cahn_hilliard(const Setting& setting, const Values& start);

/// u' = growth u - (1 + laplacian)^2 u - u^3
std::unique_ptr<Program> swift_hohenberg(const Setting& setting, const Values& start,
                                         double growth);

/// w' = viscosity laplacian(w) - u.grad(w) in a plane, where w = curl u, dealiased by the 2/3 rule.
std::unique_ptr<Program> vorticity(const Setting& setting, const Values& start, double viscosity);

/// u' = P(u x curl u) + viscosity laplacian(u), where P removes the divergence.
std::unique_ptr<Program> navier_stokes(const Setting& setting, const Values& start,
                                       double viscosity);

/// psi' = i (laplacian(psi)/2 - (V + |psi|^2) psi)
std::unique_ptr<Program> gross_pitaevskii(const Setting& setting, const Values& start,
                                          const std::vector<double>& potential);

}  // namespace hand_written
