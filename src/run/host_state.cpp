#include <algorithm>
#include <cmath>
#include <random>

#include <meshwave/io/input/input.hpp>
#include <meshwave/run/host_state.hpp>
#include <meshwave/run/setup.hpp>

namespace meshwave::detail {
namespace {

template <class Real>
std::vector<std::vector<double>> parts_on_host(PdeSolver<Real>& solver, const Mesh& mesh,
                                               const Equation& equation) {
  std::vector<std::vector<double>> parts;
  if (equation.type == FieldType::complex) {
    Field<Complex<Real>> field(mesh, equation.name);
    solver.get(equation.name, field);
    parts.resize(2);
    for (const Complex<Real> value : field.to_host()) {
      parts[0].push_back(value.re);
      parts[1].push_back(value.im);
    }
    return parts;
  }
  Field<Real> field(mesh, equation.name);
  for (const auto& name : component_names(equation.name, equation.type, mesh.dimension(), '.')) {
    solver.get(name, field);
    const std::vector<Real> values = field.to_host();
    parts.emplace_back(values.begin(), values.end());
  }
  return parts;
}

}  // namespace

template <class Real>
HostState::HostState(PdeSolver<Real>& solver, const Mesh& mesh, const PdeProblem& problem)
    : shape_(mesh.geometry().points), time_(solver.time()) {
  for (const Equation& equation : problem.equations) {
    fields_.push_back(parts_on_host(solver, mesh, equation));
  }
}

std::vector<double> HostState::magnitudes() const {
  std::vector<double> largest(fields_.size());
  for (std::size_t i = 0; i < fields_.size(); ++i) {
    for (const std::vector<double>& part : fields_[i]) {
      for (const double value : part) largest[i] = std::max(largest[i], std::abs(value));
    }
  }
  return largest;
}

HostState HostState::disturbed(const std::vector<double>& amounts) const {
  HostState result = *this;
  std::mt19937 random;  // NOLINT(cert-msc32-c,cert-msc51-cpp): results must repeat
  for (std::size_t i = 0; i < fields_.size(); ++i) {
    for (std::vector<double>& part : result.fields_[i]) {
      for (double& value : part) value += amounts[i] * 0x1p-32 * static_cast<double>(random());
    }
  }
  return result;
}

void HostState::give_start(std::size_t index, const Mesh& mesh, PdeProblem& problem) const {
  start_from([this, index](int part) { return StoredField{shape_, fields_[index][part]}; }, mesh,
             problem.equations[index]);
}

template <class Real>
std::vector<double> HostState::diagnostics(const Mesh& mesh, PdeProblem problem) const {
  // A problem in which nothing moves takes the least memory, and leaves its start alone.
  problem.method = Method::etd1;
  problem.dealias = Dealias::none;
  problem.error_control.reset();
  problem.splits_steps = false;
  problem.start_time = time_;
  for (std::size_t i = 0; i < fields_.size(); ++i) {
    Equation& equation = problem.equations[i];
    equation = {
        .name = equation.name, .type = equation.type, .rhs = {"0"}, .boundary = equation.boundary};
    give_start(i, mesh, problem);
  }
  return PdeSolver<Real>(mesh, problem).diagnostics();
}

template HostState::HostState(PdeSolver<float>&, const Mesh&, const PdeProblem&);
template HostState::HostState(PdeSolver<double>&, const Mesh&, const PdeProblem&);
template std::vector<double> HostState::diagnostics<float>(const Mesh&, PdeProblem) const;
template std::vector<double> HostState::diagnostics<double>(const Mesh&, PdeProblem) const;

}  // namespace meshwave::detail
