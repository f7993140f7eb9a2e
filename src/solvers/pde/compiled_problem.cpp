// All the schedules that a PdeSolver runs, and how they are built.

#include <algorithm>
#include <iterator>

#include <meshwave/fields/formula/fourier_symbol.hpp>
#include <meshwave/fields/formula/geometry.hpp>
#include <meshwave/mesh/support/text.hpp>
#include <meshwave/solvers/pde/advection.hpp>
#include <meshwave/solvers/pde/compiled_problem.hpp>

namespace meshwave::detail {
namespace {

Expr larger_part(ComplexExpr z) {
  return apply(Op::max, apply(Op::abs, z.re), apply(Op::abs, z.im));
}

std::vector<Expr> forced_formulas(const Model& model) {
  std::vector<Expr> all = formulas_of(model.explicit_parts);
  all.insert(all.end(), model.variances.begin(), model.variances.end());
  std::ranges::copy(formulas_of(model.after_step), std::back_inserter(all));
  return all;
}

Spectra spectra_of(const Lowering::Result& result) {
  Spectra spectra;
  for (const auto& [factor, rest] : result.spectra) spectra.components.push_back(factor * rest);
  return spectra;
}

/// Some lists with a value for each equation, as one list, equation by equation.
std::vector<Expr> interleaved(const std::vector<std::vector<Expr>>& lists) {
  std::vector<Expr> all;
  for (std::size_t i = 0; i < lists.front().size(); ++i) {
    for (const std::vector<Expr>& list : lists) all.push_back(list[i]);
  }
  return all;
}

}  // namespace

Jumps jumps_in(const Graph& graph, const std::vector<Expr>& formulas) {
  Jumps found;
  std::vector<bool> has_field(graph.size());
  for (const NodeId id : graph.ancestors(formulas)) {
    const Node& node = graph[id];
    has_field[id] = node.kind == Kind::field ||
                    std::ranges::any_of(node.arguments(), [&](NodeId of) { return has_field[of]; });
    const bool is_corner = node.op == Op::abs || node.op == Op::min || node.op == Op::max;
    if (node.kind != Kind::operation || !has_branches(node.op) || is_corner) continue;
    found.with_fields |= has_field[id];
    found.in_place |= node.domain == Domain::points;
    found.move |= node.domain == Domain::points && node.varies;
  }
  return found;
}

CompiledProblem::CompiledProblem(const Mesh& mesh, const PdeProblem& problem, const Stepping& how)
    : given_numbers(first_unit + static_cast<int>(problem.equations.size())),
      model(graph, mesh, problem, how.most_points > 0),
      stepping(how),
      forcing(graph, forced_formulas(model), mesh),
      jumps(jumps_in(graph, formulas_of(model.explicit_parts))),
      stop_condition(model.stop_when.value_or(graph.constant(0))),
      mesh_(mesh) {
  const Expr time = graph.input(HostInput::time);
  u_ = new_arrays();
  state = parts_of(u_);
  for (const Unknown& unknown : model.unknowns)
    equation_of_.resize(unknown.last_component() + 1, unknown.equation);
  for (std::size_t i = 0; i < u_.components.size(); ++i) {
    const Expr aliased =
        graph.geometry(Geometry::aliased, model.dealiased_degree, model.starts[i].parity);
    masks_.push_back(model.dealiased_degree >= 2 ? apply(Op::equal, aliased, graph.constant(0))
                                                 : graph.constant(1));
  }

  const auto as_state = [&](const std::vector<Lowering::Series>& formulas) {
    return model.projection(
        masked(spectra_of(Lowering(graph, mesh, {}, formulas).at(u_.components, time))));
  };
  std::vector<Assignment> once;
  weigh = Schedule(graph, {}, sizes_of(u_));
  const Expr coupled_norm = compile_step(once);
  if (!model.after_step.empty()) {
    const Spectra replaced = as_state(model.after_step);
    std::vector<Assignment> replace = assign(u_, replaced);
    replacements = values_of(replace);
    std::vector<Expr> corrections;
    if (stepping.after_step == Stepping::AfterStep::rough_constraint)
      corrections = rough_squares(replaced - u_);
    append(once, hoist_invariants(graph, replace, corrections));
    after_step = Schedule(graph, replace, corrections);
  }
  constrain = Schedule(graph, assign(u_, model.projection(u_)));
  start = Schedule(graph, assign(u_, as_state(model.starts)));
  std::vector<Expr> found_once = growth_among_highest_modes();
  found_once.push_back(coupled_norm);
  prepare = Schedule(graph, once, found_once);

  diagnose = finding(model.diagnostics);
  std::vector<Expr> stop = stop_condition.margins();
  stop.insert(stop.begin(), model.stop_when.value_or(graph.constant(0)));
  test_stop = finding(stop);
  compile_measures();

  borrowed = graph.array(Domain::points, true);
  for (std::size_t i = 0; i < u_.components.size(); ++i) {
    const Parity parity = model.starts[i].parity;
    extract.emplace_back(
        graph, std::vector<Assignment>{{borrowed, to_points(mesh, u_.components[i], parity)}});
    const ComplexExpr given = 1 / static_cast<double>(mesh.points().count()) *
                              to_modes(mesh, borrowed, parity) * masks_[i];
    insert.emplace_back(graph, assign({{u_.components[i]}}, {{given}}));
  }
}

Expr CompiledProblem::compile_step(std::vector<Assignment>& once) {
  const Lowering rhs(graph, mesh_, {}, with_cheapest_advection(model, mesh_, stepping.rounding));
  std::optional<Lowering> tangent;
  if (stepping.after_step == Stepping::AfterStep::smooth_constraint) {
    if (const auto rates = tangents_of(model.after_step))
      tangent.emplace(graph, mesh_, std::vector<Expr>(), *rates);
  }
  while (multistep.constants.size() < model.linearisation.coefficients().size()) {
    multistep.constants.push_back(new_input());
    multistep.radii.push_back(new_input());
  }
  const Multiplier found = model.linearisation.with(multistep.constants);

  // Weights cannot hold a factor of N if something that lacks it is added.
  std::vector<ComplexExpr> offered;
  std::vector<ComplexExpr> withheld;
  for (const auto& [factor, rest] : rhs.at(u_.components, graph.input(HostInput::time)).spectra) {
    const auto is_own = [&](const auto& entry) { return entry.first.first == std::ssize(offered); };
    const bool is_offered =
        !tangent && (factor.constant() || std::ranges::none_of(found.entries, is_own));
    withheld.push_back(is_offered ? graph.constant(1) : factor);
    offered.push_back(is_offered ? factor : graph.constant(1));
  }
  LinearPart linear(graph, model, model.stiff + found, offered, masks_);
  Multiplier to_rest;
  for (int i = 0; i < std::ssize(offered); ++i) {
    if (offered[i].constant()) to_rest.add(i, i, linear.factors_left()[i] / offered[i]);
  }

  const auto n = [&](const Spectra& v, Expr time) {
    Spectra parts{linear.factors_left()};
    const auto spectra = rhs.at(v.components, time).spectra;
    for (std::size_t i = 0; i < spectra.size(); ++i)
      parts.components[i] = withheld[i] * parts.components[i] * spectra[i].rest;
    parts = model.projection(parts);
    return tangent ? parts + model.projection(constraint_force(*tangent, v, parts, time)) : parts;
  };
  const bool has_band = model.dealiased_degree >= 2 && !rhs.differentiates_products() &&
                        !mesh_.has_walls() && !tangent;
  const Band band = has_band ? band_for_degree(mesh_, model.dealiased_degree) : Band();
  const std::vector<Expr> roots = stepping.most_points > 0
                                      ? compile_multistep(linear, n, to_rest, band, once)
                                      : compile_stages(linear, n, band, once);

  tabulate = Schedule(graph, linear.tables_for(roots));
  if (stepping.most_points > 0) tabulate.band = band;
  std::vector<Assignment> seeds;
  std::vector<Assignment> doublings;
  linear.add_assignments(seeds, doublings);
  seed = Schedule(graph, seeds);
  doubling = Schedule(graph, doublings);
  const Expr norm = linear.coupled_norm();
  return norm.is_uniform() ? norm : graph.reduce(Op::max, norm);
}

std::vector<Expr> CompiledProblem::compile_stages(LinearPart& linear, const ExplicitPart& n,
                                                  Band band, std::vector<Assignment>& once) {
  const Expr time = graph.input(HostInput::time);
  const Expr h = graph.input(HostInput::step);
  const auto at_stage = [&](const Spectra& v, double c) {
    Expr t = time + c * h;
    if (stepping.check != Stepping::Check::none && forcing.has_switches()) {
      // A step may begin or end at a switch, and must see its own side of that.
      const Expr margin =
          Forcing::margin_of_step * h + Forcing::margin_of_time * apply(Op::abs, time);
      t = apply(Op::min, apply(Op::max, t, time + margin), time + h - margin);
    }
    return n(v, t);
  };
  const bool is_embedded = stepping.check == Stepping::Check::embedded;
  const Scheme::Result taken =
      stepping.scheme.build({.u = u_,
                             .n = at_stage,
                             .decay = [&](double c) { return linear.function(phi(0, c)); },
                             .weight = [&](const PhiSum& sum) { return linear.weight(sum); },
                             .is_controlled = is_embedded});
  // Projecting again keeps rounding from building up a divergence.
  const Spectra next = model.projection(taken.next + noise_of_step(linear));

  std::vector<Assignment> advance = assign(u_, next);
  std::vector<Expr> results = compile_checks(taken, next, advance);
  append(once, hoist_invariants(graph, advance, results));
  step = Schedule(graph, advance, results);
  signs_are_late = !step.passes.empty() && !step.passes.back().reductions.empty();
  step.band = band;
  // Such a step marks its start only inside the band.
  if (is_embedded) go_back.band = band;
  std::ranges::copy(values_of(advance), std::back_inserter(results));
  return results;
}

Spectra CompiledProblem::constraint_force(const Lowering& tangent, const Spectra& v,
                                          const Spectra& n, Expr time) {
  const Spectra rates = model.stiff * v + masked(n);
  std::vector<ComplexExpr> fields = v.components;
  fields.insert(fields.end(), rates.components.begin(), rates.components.end());
  return spectra_of(tangent.at(fields, time)) - rates;
}

std::vector<Expr> CompiledProblem::compile_checks(const Scheme::Result& taken, const Spectra& next,
                                                  std::vector<Assignment>& advance) {
  if (stepping.check == Stepping::Check::none) return {};
  const Spectra marked = compile_mark();
  if (stepping.check == Stepping::Check::embedded) {
    append(advance, assign(marked, u_));
    return outcomes_of(next, taken.errors);
  }

  std::vector<Expr> zeros(weigh.results.size() / 2, graph.constant(0));
  const Spectra aside = new_arrays();
  mark = Schedule(graph, assign(marked, u_));
  set_aside = Schedule(graph, assign(aside, u_));
  extrapolate = Schedule(graph, assign(u_, 2 * aside - u_));
  compare = Schedule(graph, {},
                     interleaved({squares_of(u_, true), squares_of(u_, false),
                                  squares_of(u_ - aside, true), squares_of(u_ - aside, false),
                                  squares_of(u_ - marked, true), squares_of(aside, false)}));
  if (stepping.check != Stepping::Check::sign || !taken.sign_of_error) return zeros;
  if (!jumps.with_fields)
    return squares_of_sign(taken.sign_of_error->first, taken.sign_of_error->second);
  // A jump comes without warning, and may lie before the last stage alone.
  std::vector<Expr> signs = zeros;
  for (const Spectra& error : taken.errors)
    std::ranges::transform(signs, rough_squares(error), signs.begin(), std::plus());
  return signs;
}

Spectra CompiledProblem::compile_mark() {
  Spectra marked = new_arrays();
  go_back = Schedule(graph, assign(u_, marked));
  if (!stepping.seeks_stop) return marked;
  // Dealiasing leaves the rest of a mark unwritten.
  Spectra change = u_ - marked;
  for (std::size_t i = 0; i < masks_.size(); ++i)
    change.components[i] = where(masks_[i], change.components[i], ComplexExpr(graph.constant(0)));
  measure_motion = Schedule(graph, {},
                            interleaved({squares_of(u_, true), squares_of(u_, false),
                                         squares_of(change, true), squares_of(change, false)}));
  return marked;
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
  const Expr is_on = stepping.check == Stepping::Check::none
                         ? graph.constant(1)
                         : graph.input(HostInput::given, noise_switch);
  const Expr middle = graph.input(HostInput::time) + 0.5 * graph.input(HostInput::step);
  Spectra noise;
  for (const auto& [factor, rest] :
       Lowering(graph, mesh_, {}, white).at(u_.components, middle).spectra)
    noise.components.push_back(factor * is_on * rest);
  return linear.noise() * noise;
}

std::vector<Expr> CompiledProblem::growth_among_highest_modes() {
  Spectra diagonal = 0 * u_;
  for (const auto& [place, symbol] : model.stiff.entries) {
    if (place.first == place.second) diagonal.components[place.first] = symbol.re;
  }
  return over_equations(Op::max, diagonal, [&](ComplexExpr z, Parity parity) {
    if (z.is_uniform()) return graph.constant(0);
    return where(graph.geometry(Geometry::outer, std::max(model.dealiased_degree, 1), parity), z.re,
                 graph.constant(-HUGE_VAL));
  });
}

void CompiledProblem::compile_measures() {
  measure = Schedule(
      graph, {}, over_equations(Op::max, u_, [](ComplexExpr z, Parity) { return larger_part(z); }));

  const auto largest_where = [&](const std::function<Expr(Parity)>& is_wanted) {
    return over_equations(Op::max, u_, [&](ComplexExpr z, Parity parity) {
      return where(is_wanted(parity), larger_part(z), graph.constant(0));
    });
  };
  const int degree = std::max(model.dealiased_degree, 1);
  // Harmonics of these leave the kept modes, and need not pass through the highest on their way.
  const int degree_of_third = 3 * (degree + 1) - 1;
  const auto is_mean = [&](Parity parity) { return is_mean_mode(graph, parity); };
  survey = Schedule(
      graph, {},
      interleaved(
          {largest_where(is_mean),
           largest_where([&](Parity parity) { return graph.constant(1) - is_mean(parity); }),
           largest_where(
               [&](Parity p) { return graph.geometry(Geometry::aliased, degree_of_third, p); }),
           largest_where([&](Parity p) { return graph.geometry(Geometry::outer, degree, p); })}));
  if (mesh_.dimension() == 1) return;

  std::vector<Expr> amplitudes_by_axis;
  for (int axis = 0; axis < mesh_.dimension(); ++axis) {
    const std::int64_t highest = mesh_.basis(axis).kept_modes(degree);
    const double first_k = mesh_.basis(axis).fundamental() / wavenumber_unit(mesh_);
    for (const std::int64_t index : {mesh_.basis(axis).kept_modes(degree_of_third),
                                     highest - std::max<std::int64_t>(highest / 8, 2)}) {
      const Expr cut =
          graph.constant((static_cast<double>(std::max<std::int64_t>(index, 0)) + 0.5) * first_k);
      Expr largest = graph.constant(0);
      for (std::size_t i = 0; i < u_.components.size(); ++i) {
        const Expr k =
            apply(Op::abs, graph.geometry(Geometry::wavenumber, axis, model.starts[i].parity));
        largest = apply(Op::max, largest,
                        apply(Op::less, cut, k) * unit_of(i) * larger_part(u_.components[i]));
      }
      amplitudes_by_axis.push_back(graph.reduce(Op::max, largest));
    }
  }
  survey_axes = Schedule(graph, {}, amplitudes_by_axis);
}

Spectra CompiledProblem::masked(Spectra spectra) const {
  std::ranges::transform(spectra.components, masks_, spectra.components.begin(),
                         [](ComplexExpr z, Expr mask) { return z * mask; });
  return spectra;
}

std::vector<Assignment> CompiledProblem::assign(const Spectra& to, const Spectra& from) const {
  std::vector<Assignment> assignments;
  for (std::size_t i = 0; i < to.components.size(); ++i) {
    assignments.push_back({to.components[i].re, from.components[i].re});
    if (!has_real_modes(mesh_)) assignments.push_back({to.components[i].im, from.components[i].im});
  }
  std::erase_if(assignments, [](const Assignment& each) { return each.array.id == each.value.id; });
  return assignments;
}

Spectra CompiledProblem::new_arrays() {
  Spectra arrays;
  while (arrays.components.size() < model.starts.size()) {
    const Expr re = graph.array(Domain::modes, true);
    arrays.components.emplace_back(
        re, has_real_modes(mesh_) ? graph.constant(0) : graph.array(Domain::modes, true));
  }
  return arrays;
}

std::vector<Expr> CompiledProblem::parts_of(const Spectra& spectra) const {
  std::vector<Expr> parts;
  for (const ComplexExpr z : spectra.components) {
    parts.push_back(z.re);
    if (!has_real_modes(mesh_)) parts.push_back(z.im);
  }
  return parts;
}

Schedule CompiledProblem::finding(const std::vector<Expr>& formulas) {
  const Lowering lowering(graph, mesh_, formulas, {});
  return {graph, {}, lowering.at(u_.components, graph.input(HostInput::time)).values};
}

std::vector<Expr> CompiledProblem::over_equations(
    Op op, const Spectra& spectra, const std::function<Expr(ComplexExpr, Parity)>& term) {
  std::vector<Expr> results;
  for (std::size_t i = 0; i < spectra.components.size(); ++i) {
    const Expr own = term(spectra.components[i], model.starts[i].parity);
    if (equation_of_[i] == std::ssize(results)) {
      results.push_back(own);
    } else {
      results.back() = apply(op, results.back(), own);
    }
  }
  for (Expr& result : results) result = result.is(0) ? result : graph.reduce(op, result);
  return results;
}

Spectra CompiledProblem::in_units(Spectra spectra) {
  for (std::size_t i = 0; i < spectra.components.size(); ++i)
    spectra.components[i] = spectra.components[i] * unit_of(i);
  return spectra;
}

std::vector<Expr> CompiledProblem::squares_of_sign(const Multiplier& weight, const Spectra& rates) {
  // Every step pays for this. Squaring each factor takes the fewest operations, and in double
  // precision needs no units.
  if (!stepping.has_wide_range()) return rough_squares(weight * rates);
  const auto square = [](ComplexExpr z) { return z.re * z.re + z.im * z.im; };
  Multiplier gains;
  for (const auto& [place, entry] : weight.entries)
    gains.add(equation_of_[place.first], place.second, square(entry));
  std::vector<Expr> sums(equation_of_.back() + 1, graph.constant(0));
  for (const auto& [place, gain] : gains.entries)
    sums[place.first] = sums[place.first] + square(rates.components[place.second]) * gain.re;
  for (Expr& sum : sums) sum = sum.is(0) ? sum : graph.reduce(Op::add, sum);
  signs_have_units = false;
  return sums;
}

std::vector<Expr> CompiledProblem::rough_squares(const Spectra& spectra) {
  return over_equations(Op::add, in_units(spectra),
                        [](ComplexExpr z, Parity) { return z.re * z.re + z.im * z.im; });
}

std::vector<Expr> CompiledProblem::squares_of(const Spectra& spectra, bool of_mean) {
  Expr weight = graph.constant(1);
  for (int axis = 0; axis < 3; ++axis) weight = weight * graph.geometry(Geometry::weight, axis);
  return over_equations(Op::add, in_units(spectra), [&](ComplexExpr z, Parity parity) {
    const Expr is_mean = parity == 0 ? is_mean_mode(graph) : graph.constant(0);
    return (z.re * z.re + z.im * z.im) * (of_mean ? is_mean : weight - weight * is_mean);
  });
}

std::vector<Expr> CompiledProblem::sizes_of(const Spectra& spectra) {
  return interleaved({squares_of(spectra, true), squares_of(spectra, false)});
}

std::vector<Expr> CompiledProblem::outcomes_of(const Spectra& next,
                                               const std::vector<Spectra>& errors) {
  const std::vector<Expr> zeros(equation_of_.back() + 1, graph.constant(0));
  std::array sums{zeros, zeros};
  for (const Spectra& error : errors) {
    for (const int part : {0, 1}) {
      std::ranges::transform(sums.at(part), squares_of(error, part == 0), sums.at(part).begin(),
                             std::plus());
    }
  }
  return interleaved({squares_of(next, true), squares_of(next, false), sums[0], sums[1],
                      squares_of(next - u_, true), zeros});
}

std::vector<const Schedule*> CompiledProblem::schedules() const {
  std::vector all{&start,     &prepare,    &seed,        &doubling,    &tabulate,
                  &step,      &after_step, &constrain,   &compare,     &mark,
                  &go_back,   &set_aside,  &extrapolate, &weigh,       &diagnose,
                  &test_stop, &measure,    &survey,      &survey_axes, &measure_motion};
  const MultistepSchedules& own = multistep;
  all.insert(all.end(), {&own.clear, &own.advance, &own.predict, &own.appraise, &own.adopt,
                         &own.resume, &own.linearise, &own.resplit});
  for (const Schedule& schedule : extract) all.push_back(&schedule);
  for (const Schedule& schedule : insert) all.push_back(&schedule);
  return all;
}

MemoryPlan CompiledProblem::memory_plan(const SpectralLayout& layout) const {
  return {layout, schedules(), {&borrowed, 1}};
}

double CompiledProblem::fields_of_memory(double share_of_even) const {
  std::map<Location, double> sizes;
  int channels = 0;
  for (const Schedule* const schedule : schedules()) {
    channels = std::max(channels, schedule->channels());
    for (const Pass& pass : schedule->passes) {
      for (const Location& each : pass.program.arrays) {
        if (each.space == Location::Space::geometry || each.space == Location::Space::partials)
          continue;
        sizes[each] = (pass.domain == Domain::points || has_real_modes(mesh_) ? 1 : 0.5) *
                      (each.space == Location::Space::even_table ? share_of_even : 1);
      }
    }
  }
  sizes.erase(Location::of(borrowed.node()));
  double sum = channels;
  for (const auto& [location, size] : sizes) sum += size;
  return sum;
}

}  // namespace meshwave::detail
