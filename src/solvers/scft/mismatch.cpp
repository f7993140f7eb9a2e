#include <cmath>

#include <Eigen/LU>

#include <meshwave/solvers/scft/chain_kernels.hpp>
#include <meshwave/solvers/scft/mismatch.hpp>
#include <meshwave/solvers/scft/reduced_mesh.hpp>

namespace meshwave::detail {

Mismatch::Mismatch(const ScftSystem& system, const IterationOptions& options)
    : system_(system),
      norm_(options.norm),
      stress_scale_(options.stress_scale),
      has_pscf_units_(options.has_pscf_units),
      shares_(system.mesh().executor(), system.types(), "shares of xi"),
      residual_(system.mesh().executor(), system.fields().size(), "mismatch") {
  const int types = system.types();
  const Eigen::MatrixXd chi = Eigen::MatrixXd::NullaryExpr(
      types, types,
      [&](Eigen::Index i, Eigen::Index j) { return system.problem().mixture.chi[i][j]; });
  const double strongest = chi.cwiseAbs().maxCoeff();
  const Eigen::FullPivLU<Eigen::MatrixXd> factors(chi);
  Eigen::VectorXd shares = factors.solve(Eigen::VectorXd::Ones(types));
  // PSCF's weights need the inverse of chi, and are useless near where they diverge.
  if (!factors.isInvertible() || std::abs(shares.sum()) < 1e-2 * shares.lpNorm<1>() ||
      std::abs(shares.sum()) * strongest > 1e3) {
    shares.setConstant(1 / (types * std::max(strongest / 2, 1 / system.chain_length())));
  }
  weight_of_excess_ = 1 / shares.sum();
  shares *= weight_of_excess_;
  shares_.assign({shares.data(), static_cast<std::size_t>(shares.size())});

  const Mesh& mesh = reduced(system.mesh()).primitive();
  if (norm_ == ErrorNorm::max) spectral_.emplace(mesh, mesh);
}

double Mismatch::largest_coefficient(ConstValues values) {
  if (!spectral_) return 0;
  auto& [transform, amplitudes] = *spectral_;
  transform.from_points(
      Spread{reduced(system_.mesh()).orbit_of(), reduced(system_.mesh()).share(values)});
  transform.to_modes(KeepAmplitudes{amplitudes.view()});
  return reduced(system_.mesh()).largest_coefficient(amplitudes);
}

double Mismatch::error(const std::vector<Stress>& stresses) {
  const SymmetricMesh& mesh = system_.mesh();
  mesh.executor().for_each(Extents{mesh.orbit_count()},
                           FindMismatch{system_.equations(), shares_.span(), weight_of_excess_,
                                        system_.as_table(residual_.span())});
  double residual_squared = 0;
  double state_squared = 0;
  double largest = 0;
  for (int m = 0; m < system_.types(); ++m) {
    const Values residual = system_.of(m, residual_.span());
    if (system_.is_closed())
      apply_to_each(mesh.executor(), Scale{residual, residual, 1, -mesh.mean(residual)});
    residual_squared += mesh.mean(residual, residual);
    state_squared += mesh.mean(system_.of(m, system_.fields()), system_.of(m, system_.fields()));
    largest = math::max(largest, largest_coefficient(residual));
  }

  const auto measured = [&](ErrorNorm norm, bool as_pscf) {
    const double length = as_pscf ? 1 : system_.chain_length();
    double residual = residual_squared * length * length;
    double state = state_squared * length * length;
    double peak = largest * length;
    for (const auto& [parameter, plain, of_strain] : stresses) {
      const double stress = stress_scale_ * (as_pscf ? plain : of_strain * length);
      residual += stress * stress;
      state += std::pow(stress_scale_ * (as_pscf ? parameter : 1), 2);
      peak = math::max(peak, std::abs(stress));
    }
    if (norm == ErrorNorm::max) return peak;
    if (norm == ErrorNorm::rms) {
      residual /= static_cast<double>(system_.types() * reduced(mesh).total_orbit_count() +
                                      std::ssize(stresses));
    }
    // Without interactions the fields may be zero, and give no scale.
    if (norm == ErrorNorm::relative)
      residual /= std::max(state, std::pow(0.1 * length / system_.chain_length(), 2));
    return std::sqrt(residual);
  };
  const double error = measured(norm_, has_pscf_units_);
  // In a large cell or for long chains, PSCF's error is small long before the fields are right.
  constexpr double most_lenience = 100;
  return has_pscf_units_ ? math::max(error, measured(ErrorNorm::relative, false) / most_lenience)
                         : error;
}

}  // namespace meshwave::detail
