#include "workloads.hpp"

#include <numbers>

#include <meshwave/mesh/error.hpp>

namespace {

using hand_written::Setting;
using hand_written::Values;
using Points = std::vector<std::int64_t>;

Workload cahn_hilliard(const Points& points) {
  return {.geometry = {points, {points.begin(), points.end()}},
          .step = 0.05,
          .problem = {.equations = {{.name = "c",
                                     .initial = {"0.3*normal()"},
                                     .rhs = {"laplacian(c^3 - c - laplacian(c))"}}}},
          .make_peer = hand_written::cahn_hilliard};
}

Workload taylor_green(const Points& points) {
  return {.geometry = {points, std::vector(points.size(), 2 * std::numbers::pi)},
          .step = 0.005,
          .problem = {.parameters = {{"nu", {"0.01"}}},
                      .definitions = {{"ox", {"dy(w) - dz(v)"}},
                                      {"oy", {"dz(u) - dx(w)"}},
                                      {"oz", {"dx(v) - dy(u)"}},
                                      {"fx", {"v*oz - w*oy"}},
                                      {"fy", {"w*ox - u*oz"}},
                                      {"fz", {"u*oy - v*ox"}},
                                      {"p", {"inv_laplacian(dx(fx) + dy(fy) + dz(fz))"}}},
                      .equations = {{.name = "u",
                                     .initial = {"sin(x)*cos(y)*cos(z)"},
                                     .rhs = {"fx - dx(p) + nu*laplacian(u)"}},
                                    {.name = "v",
                                     .initial = {"-cos(x)*sin(y)*cos(z)"},
                                     .rhs = {"fy - dy(p) + nu*laplacian(v)"}},
                                    {.name = "w", .rhs = {"fz - dz(p) + nu*laplacian(w)"}}}},
          .make_peer = [](const Setting& setting, const Values& start) {
            return hand_written::navier_stokes(setting, start, 0.01);
          }};
}

/// A cloud that sloshes in a harmonic trap.
Workload gross_pitaevskii(const Points& points) {
  constexpr double side = 24;
  return {.geometry = {points, {side, side}, {-side / 2, -side / 2}},
          .step = 0.001,
          .problem = {.equations = {{"psi",
                                     meshwave::FieldType::complex,
                                     {"2*exp(-((x - 1)^2 + y^2)/2 + I*y)"},
                                     {"I*(laplacian(psi)/2 - ((x^2 + y^2)/2 + abs(psi)^2)*psi)"}}}},
          .make_peer = [](const Setting& setting, const Values& start) {
            const auto place = [&](int axis, std::int64_t i) {
              return side *
                     (static_cast<double>(i) / static_cast<double>(setting.points[axis]) - 0.5);
            };
            std::vector<double> potential;
            for (std::int64_t y = 0; y < setting.points[1]; ++y) {
              for (std::int64_t x = 0; x < setting.points[0]; ++x) {
                potential.push_back((place(0, x) * place(0, x) + place(1, y) * place(1, y)) / 2);
              }
            }
            return hand_written::gross_pitaevskii(setting, start, potential);
          }};
}

}  // namespace

Points parse_points(std::string text) {
  Points points;
  for (std::size_t used = 0; !text.empty(); text.erase(0, used + 1))
    points.push_back(std::stoll(text, &used));
  return points;
}

Workload make_workload(const std::string& name, const Points& points) {
  if (name == "cahn_hilliard") return cahn_hilliard(points);
  if (name == "taylor_green") return taylor_green(points);
  if (name == "gross_pitaevskii") return gross_pitaevskii(points);
  throw meshwave::InputError("There is no workload \"" + name +
                             "\". Choose cahn_hilliard, taylor_green or gross_pitaevskii.");
}
