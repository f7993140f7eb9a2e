// What noise adds to the steps of a CompiledProblem.

#include <cmath>

#include <meshwave/fields/formula/linear_terms.hpp>
#include <meshwave/mesh/support/text.hpp>
#include <meshwave/solvers/pde/compiled_problem.hpp>

namespace meshwave::detail {

Expr CompiledProblem::noise_is_on() {
  return stepping.check == Stepping::Check::none ? graph.constant(1)
                                                 : graph.input(HostInput::given, noise_switch);
}

Spectra CompiledProblem::noise_of_step(LinearPart& linear) {
  std::vector<Lowering::Series> white;
  const double cell_volume = mesh_.volume() / static_cast<double>(mesh_.points().count());
  for (const Unknown& unknown : model.unknowns) {
    for (int i = unknown.component; i <= unknown.last_component(); ++i) {
      // By name and not by position, as starts are.
      const std::uint64_t stream =
          std::uint64_t{stable_hash("noise " + unknown.name)} << 20 | (i - unknown.component);
      const Expr variance = linear.is_coupled(i) ? graph.constant(1) : model.variances[i];
      white.push_back(
          {apply(Op::sqrt, 1 / cell_volume * variance) * graph.random(true, stream, true),
           unknown.parity});
    }
  }
  // The switch joins a factor that is there anyway, so it changes no rounding.
  const Expr is_on = noise_is_on();
  const Expr middle = graph.input(HostInput::time) + 0.5 * graph.input(HostInput::step);
  Spectra noise;
  for (const auto& [factor, rest] : evaluate(Lowering(graph, mesh_, {}, white), u_, middle).spectra)
    noise.components.push_back(factor * is_on * rest);
  noise.components.resize(u_.components.size(), graph.constant(0));
  return linear.noise() * noise;
}

std::pair<Expr, Expr> CompiledProblem::kept_spectrum(const NoiseSource& source) {
  const Expr spectrum = source.spectrum * mask_for({source.field, source.field.node().parity(),
                                                    false, source.noise.is_global});
  if (source.noise.is_global) return {spectrum, spectrum};
  Expr weighted = spectrum;
  for (int axis = 0; axis < 3; ++axis) weighted = weighted * graph.geometry(Geometry::weight, axis);
  // A wave between walls counts for more in a mean square, and has that much less of the noise.
  for (int axis = 0; axis < mesh_.dimension(); ++axis) {
    if (mesh_.basis(axis).is_periodic()) continue;
    const Expr k = graph.geometry(Geometry::wavenumber, axis, source.field.node().parity());
    weighted = weighted * where(k, k.like(0.5), k.like(1));
  }
  const auto count = static_cast<double>(mesh_.points().count());
  return {spectrum, spectrum.is_uniform() ? count * spectrum : graph.reduce(Op::add, weighted)};
}

ComplexExpr CompiledProblem::white_noise(int source) {
  const NoiseSource& own = model.noises[source];
  const double share = own.noise.type == FieldType::complex ? 0.5 : 1;
  if (own.noise.is_global) {
    if (!global_draws.contains(source)) global_draws[source] = new_input();
    return std::sqrt(share) * global_draws[source];
  }
  const auto [spectrum, sum] = kept_spectrum(own);
  const Expr scale = sum.like(share / static_cast<double>(mesh_.points().count())) /
                     (own.noise.is_normalized ? sum : sum.like(mesh_.volume()));
  const auto draw = [&](std::uint64_t stream) {
    return to_modes(mesh_, graph.random(true, stream, true), own.field.node().parity());
  };
  if (own.odd_spectrum.is(0)) return apply(Op::sqrt, scale * spectrum) * draw(own.stream);
  // Waves of a complex noise that are stronger one way than the other tie its two parts together.
  const auto root = [&, &even = spectrum](double sign) {
    return 0.5 *
           apply(Op::sqrt, scale * apply(Op::max, even + sign * where(even, own.odd_spectrum, even),
                                         even.like(0)));
  };
  return (root(1) + root(-1)) * draw(own.stream) +
         (own.stream % 2 == 0 ? 1 : -1) * times_i((root(1) - root(-1)) * draw(own.stream ^ 1));
}

Spectra CompiledProblem::named_noise_of_step(LinearPart& linear) {
  if (model.noises.empty()) return 0 * u_;
  const Expr step_size = graph.input(HostInput::step);
  const Expr middle = graph.input(HostInput::time) + 0.5 * step_size;
  // A noise that is white in space too need not be transformed to reach the points.
  const auto on_points = [&](Expr each) {
    if (each.node().kind != Kind::field || !is_white_noise(each.node().tag) || each.is_uniform())
      return each;
    const NoiseSource& own = model.noises[each.node().tag - first_noise_tag];
    if (mesh_.has_walls() || !kept_spectrum(own).first.is(1) || !own.odd_spectrum.is(0))
      return each;
    const double cells =
        own.noise.is_normalized ? 1 : static_cast<double>(mesh_.points().count()) / mesh_.volume();
    return std::sqrt((own.noise.type == FieldType::complex ? 0.5 : 1) * cells) *
           graph.random(true, own.stream, true);
  };
  const Multiplier weight = linear.unit_noise();
  const auto increment = [&](std::vector<Lowering::Series> terms, const Spectra& v) {
    for (Lowering::Series& each : terms)
      each.formula = graph.rewritten({&each.formula, 1}, on_points)[0];
    return weight *
           model.projection(spectra_of(evaluate(Lowering(graph, mesh_, {}, terms), v, middle)));
  };
  // Stratonovich's reading takes the fields halfway through their own kick.
  Spectra sum =
      increment(model.ito_terms, u_) +
      increment(model.stratonovich_terms, u_ + 0.5 * increment(model.stratonovich_terms, u_));

  for (int source = 0; source < std::ssize(model.noises); ++source) {
    const NoiseSource& own = model.noises[source];
    if (!own.coloured) continue;
    // The exact step of an Ornstein-Uhlenbeck process.
    const double rate = 1 / own.noise.correlation_time;
    const Expr spread = apply(Op::sqrt, -0.5 * rate * apply(Op::expm1, -2 * rate * step_size));
    sum.components[*own.coloured] =
        apply(Op::expm1, -rate * step_size) * u_.components[*own.coloured] +
        spread * white_noise(source);
  }
  return noise_is_on() * sum;
}

Spectra CompiledProblem::with_trapezium_rule(Spectra next, Expr begin, Expr end) {
  const auto first = next.components.size() - model.time_integrals.size();
  const Lowering rates(graph, mesh_, {},
                       {model.explicit_parts.begin() + static_cast<std::ptrdiff_t>(first),
                        model.explicit_parts.end()});
  const Spectra sums =
      spectra_of(evaluate(rates, u_, begin)) + spectra_of(evaluate(rates, next, end));
  for (std::size_t i = first; const ComplexExpr sum : sums.components) {
    next.components[i] = u_.components[i] + 0.5 * graph.input(HostInput::step) * sum;
    ++i;
  }
  return next;
}

}  // namespace meshwave::detail
