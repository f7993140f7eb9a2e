// The edges of each lattice, and the metric of its waves.

#include <algorithm>
#include <cmath>
#include <complex>
#include <locale>
#include <numbers>
#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <meshwave/mesh/error.hpp>
#include <meshwave/mesh/support/text.hpp>
#include <meshwave/solvers/scft/unit_cell.hpp>

namespace meshwave {
namespace {

struct LatticeFacts {
  const char* name;
  int dimension;
  std::vector<std::string> parameters;
};

/// In the order of the enumeration.
const std::vector<LatticeFacts>& all_lattices() {
  static const std::vector<LatticeFacts> all{
      {"lamellar", 1, {"a"}},
      {"square", 2, {"a"}},
      {"rectangular", 2, {"a", "b"}},
      {"hexagonal", 2, {"a"}},
      {"rhombic", 2, {"a", "gamma"}},
      {"oblique", 2, {"a", "b", "gamma"}},
      {"cubic", 3, {"a"}},
      {"tetragonal", 3, {"a", "c"}},
      {"orthorhombic", 3, {"a", "b", "c"}},
      {"hexagonal", 3, {"a", "c"}},
      {"rhombohedral", 3, {"a", "alpha"}},
      {"monoclinic", 3, {"a", "b", "c", "beta"}},
      {"triclinic", 3, {"a", "b", "c", "phi", "theta", "gamma"}}};
  return all;
}

const LatticeFacts& facts_of(Lattice lattice) {
  return all_lattices().at(static_cast<std::size_t>(lattice));
}

using Number = std::complex<double>;
using Edges = std::array<std::array<Number, 3>, 3>;

Edges edges_from(Number a, Number b, Number gamma, const std::array<Number, 3>& third) {
  return {{{a, 0, 0}, {b * cos(gamma), b * sin(gamma), 0}, third}};
}

Edges box_edges(Number a, Number b, Number c) { return {{{a, 0, 0}, {0, b, 0}, {0, 0, c}}}; }

/// Complex, so that a small imaginary part of a parameter gives derivatives without cancellation.
Edges edges_of(Lattice lattice, const std::vector<Number>& p) {
  const Number third_turn = 2 * std::numbers::pi / 3;
  switch (lattice) {
    case Lattice::lamellar: return box_edges(p[0], 1, 1);
    case Lattice::square: return box_edges(p[0], p[0], 1);
    case Lattice::rectangular: return box_edges(p[0], p[1], 1);
    case Lattice::hexagonal_2d: return edges_from(p[0], p[0], third_turn, {0, 0, 1});
    case Lattice::rhombic: return edges_from(p[0], p[0], p[1], {0, 0, 1});
    case Lattice::oblique: return edges_from(p[0], p[1], p[2], {0, 0, 1});
    case Lattice::cubic: return box_edges(p[0], p[0], p[0]);
    case Lattice::tetragonal: return box_edges(p[0], p[0], p[1]);
    case Lattice::orthorhombic: return box_edges(p[0], p[1], p[2]);
    case Lattice::hexagonal: return edges_from(p[0], p[0], third_turn, {0, 0, p[1]});
    case Lattice::rhombohedral: {
      const Number x = cos(p[1]);
      const Number y = x * (1.0 - x) / sin(p[1]);
      return edges_from(p[0], p[0], p[1], {p[0] * x, p[0] * y, p[0] * sqrt(1.0 - x * x - y * y)});
    }
    case Lattice::monoclinic:
      return {{{p[0], 0, 0}, {0, p[1], 0}, {p[2] * cos(p[3]), 0, p[2] * sin(p[3])}}};
    case Lattice::triclinic: break;
  }
  const Number across = p[2] * sin(p[4]);
  return edges_from(p[0], p[1], p[5], {across * cos(p[3]), across * sin(p[3]), p[2] * cos(p[4])});
}

Matrix3 matrix_of(const auto& entry) {
  Matrix3 matrix{};
  for (int i = 0; i < 9; ++i) matrix[i / 3][i % 3] = entry(i / 3, i % 3);
  return matrix;
}

/// The edges, or for a parameter other than -1 their derivative by it.
Matrix3 edge_matrix(const UnitCell& cell, int parameter = -1) {
  constexpr double nudge = 1e-100;
  std::vector<Number> p(cell.parameters().begin(), cell.parameters().end());
  if (parameter >= 0) p.at(parameter) += Number(0, nudge);
  const Edges edges = edges_of(cell.lattice(), p);
  return matrix_of([&](int i, int j) {
    return parameter < 0 ? edges[i][j].real() : edges[i][j].imag() / nudge;
  });
}

Matrix3 times_transpose(const Matrix3& a, const Matrix3& b) {
  return matrix_of(
      [&](int i, int j) { return a[i][0] * b[j][0] + a[i][1] * b[j][1] + a[i][2] * b[j][2]; });
}

double cofactor(const Matrix3& m, int i, int j) {
  const auto at = [&](int down, int right) { return m[(i + down) % 3][(j + right) % 3]; };
  return at(1, 1) * at(2, 2) - at(1, 2) * at(2, 1);
}

double determinant(const Matrix3& m) {
  return m[0][0] * cofactor(m, 0, 0) + m[0][1] * cofactor(m, 0, 1) + m[0][2] * cofactor(m, 0, 2);
}

/// `factor` times the inverse of the matrix of the edges' inner products.
Matrix3 inverse_metric(const Matrix3& edges, double factor) {
  const Matrix3 metric = times_transpose(edges, edges);
  const double scale = 1 / determinant(metric);
  return matrix_of([&](int i, int j) { return cofactor(metric, i, j) * scale * factor; });
}

constexpr double turn_squared = 4 * std::numbers::pi * std::numbers::pi;

}  // namespace

Lattice lattice_named(std::string_view name, int dimension) {
  std::string lower(name);
  // In a Turkish locale, the lower case of I is not i.
  for (char& c : lower) c = std::tolower(c, std::locale::classic());
  std::vector<std::string> names;
  for (std::size_t i = 0; i < all_lattices().size(); ++i) {
    if (all_lattices()[i].dimension != dimension) continue;
    if (lower == all_lattices()[i].name) return static_cast<Lattice>(i);
    names.emplace_back(all_lattices()[i].name);
  }
  throw InputError(fmt::format("There is no {}D lattice \"{}\". The choices are: {}.{}", dimension,
                               name, fmt::join(names, ", "), detail::did_you_mean(lower, names)));
}

std::string to_string(Lattice lattice) { return facts_of(lattice).name; }
int dimension_of(Lattice lattice) { return facts_of(lattice).dimension; }
std::vector<std::string> parameter_names(Lattice lattice) { return facts_of(lattice).parameters; }

UnitCell::UnitCell(Lattice lattice, std::vector<double> parameters)
    : lattice_(lattice), parameters_(std::move(parameters)) {
  const LatticeFacts& facts = facts_of(lattice);
  if (parameters_.size() != facts.parameters.size()) {
    throw InputError(fmt::format("The {} cell has the parameters ({}), but {} were given.",
                                 facts.name, fmt::join(facts.parameters, ", "),
                                 parameters_.size()));
  }
  for (std::size_t i = 0; i < parameters_.size(); ++i) {
    const bool is_length = detail::is_length(lattice, i);
    const double value = parameters_[i];
    if (is_length ? value > 1e-30 && value < 1e30 : std::abs(value) <= 2 * std::numbers::pi)
      continue;
    throw InputError(fmt::format(
        "The {} cell's {} must be {}, but {} was given.", facts.name, facts.parameters[i],
        is_length ? "a positive length, from 1e-30 to 1e30" : "an angle in radians", value));
  }
  std::vector<double> lengths(dimension());
  for (int axis = 0; axis < dimension(); ++axis) lengths[axis] = edge_length(axis);
  if (std::ranges::max(lengths) > 1e5 * std::ranges::min(lengths)) {
    throw InputError(fmt::format("The edges of the {} differ by more than 100000 times.",
                                 detail::describe_cell(*this)));
  }
  if (!(volume() > 1e-6 * edge_length(0) * edge_length(1) * edge_length(2))) {
    throw InputError(fmt::format("The {} is flat. Check its angles, which are in radians.",
                                 detail::describe_cell(*this)));
  }
}

Matrix3 UnitCell::edges() const { return edge_matrix(*this); }
double UnitCell::volume() const { return std::abs(determinant(edges())); }
Matrix3 UnitCell::wave_metric() const { return inverse_metric(edges(), turn_squared); }

double UnitCell::edge_length(int axis) const {
  const auto [x, y, z] = edges().at(axis);
  return std::sqrt(x * x + (y * y + z * z));
}

Matrix3 UnitCell::wave_metric_derivative(int parameter) const {
  const Matrix3 a = edges();
  const Matrix3 half = times_transpose(edge_matrix(*this, parameter), a);
  const Matrix3 change = matrix_of([&](int i, int j) { return half[i][j] + half[j][i]; });
  return times_transpose(times_transpose(inverse_metric(a, -turn_squared), change),
                         inverse_metric(a, 1));
}

bool detail::is_length(Lattice lattice, std::size_t parameter) {
  return facts_of(lattice).parameters.at(parameter).size() == 1;
}

double detail::change_between(const UnitCell& from, const UnitCell& to) {
  double largest = 0;
  for (std::size_t i = 0; i < from.parameters().size(); ++i) {
    const double a = from.parameters()[i];
    const double b = to.parameters()[i];
    largest = std::max(largest, std::abs(is_length(from.lattice(), i) ? std::log(b / a) : b - a));
  }
  return largest;
}

std::string detail::describe_cell(const UnitCell& cell) {
  // fmt::join would compile all of fmt's code for real numbers again.
  std::string list;
  for (const double value : cell.parameters()) list += fmt::format(", {}", value);
  return fmt::format("{} cell ({})", to_string(cell.lattice()), list.substr(2));
}

UnitCell detail::scaled(const UnitCell& cell, double factor) {
  std::vector<double> parameters = cell.parameters();
  for (std::size_t i = 0; i < parameters.size(); ++i)
    parameters[i] *= is_length(cell.lattice(), i) ? factor : 1;
  return {cell.lattice(), parameters};
}

}  // namespace meshwave
