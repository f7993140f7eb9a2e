// Gives named noises their fields and spectra, and finds their terms in right-hand sides.

#include <fmt/core.h>

#include <meshwave/fields/formula/fourier_symbol.hpp>
#include <meshwave/fields/formula/linear_terms.hpp>
#include <meshwave/mesh/error.hpp>
#include <meshwave/mesh/support/text.hpp>
#include <meshwave/solvers/pde/noises.hpp>

namespace meshwave::detail {
namespace {

/// As define_operator() gives it: its even part, and its odd part over i.
std::array<std::optional<Derivative>, 2> spectrum_of(Graph& graph, const Mesh& mesh,
                                                     const Names& names, const NamedNoise& noise) {
  if (!noise.spectrum) return {Derivative(), std::nullopt};
  Translator reader(graph, names, &mesh, Translator::Context::symbol);
  if (!reader.translate_scalar(*noise.spectrum).expr.is_real())
    refuse(*noise.spectrum, "a spectrum is real and not negative.");
  return define_operator(graph, names, mesh, {"", *noise.spectrum});
}

}  // namespace

std::vector<NoiseSource> declare_noises(Graph& graph, const Mesh& mesh, const PdeProblem& problem,
                                        Names& names, std::vector<Unknown>& memories,
                                        int first_tag) {
  std::vector<NoiseSource> sources;
  for (const NamedNoise& noise : problem.noises) {
    const Equation like{.name = noise.name,
                        .type = noise.type,
                        .rhs = {},
                        .where = noise.where,
                        .is_global = noise.is_global};
    if (noise.is_global && (noise.spectrum || noise.is_normalized))
      refuse(like, "a global noise has no spectrum. Remove one of the keys.");
    const bool is_coloured = noise.correlation_time > 0;
    const std::vector<Unknown> scalars =
        scalars_of(mesh, like,
                   static_cast<int>(is_coloured ? first_tag + memories.size()
                                                : first_noise_tag + sources.size()));
    Names::Entry entry = entry_of(Names::Kind::noise, like, mesh.dimension(), scalars);
    entry.formula = nullptr;
    if (problem.mutes_noises) entry.value = graph.constant(0);
    names.declare(noise.name, entry);
    if (problem.mutes_noises) continue;

    const auto [even, odd_over_i] = spectrum_of(graph, mesh, names, noise);
    for (const Unknown& scalar : scalars) {
      for (int tag = scalar.component; tag <= scalar.last_component(); ++tag) {
        const int own = tag - scalars[0].component;
        // By name and not by position, as starts are.
        sources.push_back(
            {noise,
             graph.field(first_noise_tag + static_cast<int>(sources.size()), scalar.parity,
                         noise.is_global),
             std::uint64_t{stable_hash("named noise " + noise.name)} << 20 | own,
             even ? symbol_of(graph, mesh, *even, scalar.parity).re : graph.constant(0),
             odd_over_i && scalar.is_complex
                 ? -symbol_of(graph, mesh, *odd_over_i, scalar.parity).im
                 : graph.constant(0)});
        if (!is_coloured) continue;
        sources.back().coloured = tag;
        memories.push_back({{-1, tag, false, scalar.parity, noise.is_global},
                            fmt::format("{}#{}", noise.name, own),
                            -1});
      }
    }
  }
  return sources;
}

NoisyTerms noisy_terms(Expr rhs, const Formula& typed, const std::vector<NoiseSource>& sources) {
  NoisyTerms terms{rhs, rhs.like(0), rhs.like(0)};
  if (sources.empty() || !holds_field(rhs, is_white_noise)) return terms;
  const std::optional<Expr> all = linear_terms(rhs, is_white_noise);
  if (!all) {
    refuse(typed,
           "a noise that is white in time must enter linearly, as in sqrt(u)*xi. Or give it a "
           "correlation_time.");
  }
  const auto noise_of = [&](int tag) { return &sources[tag - first_noise_tag].noise; };
  const auto part_with = [&](const auto& is_wanted) {
    return without_fields(
        *all, [&](int tag) { return is_white_noise(tag) && !is_wanted(*noise_of(tag)); });
  };
  Graph& graph = *rhs.graph;
  for (const NodeId id : graph.ancestors({&*all, 1})) {
    if (graph[id].kind != Kind::field || !is_white_noise(graph[id].tag)) continue;
    const NamedNoise& noise = *noise_of(graph[id].tag);
    const auto is_it = [&](const NamedNoise& other) { return other.name == noise.name; };
    if (noise.calculus || !holds_field(part_with(is_it), std::not_fn(is_white_noise))) continue;
    throw InputError(fmt::format(
        R"({}: a field multiplies this noise ({}), which can be read in two ways. Add calculus = "ito" or "stratonovich".)",
        noise.where, typed.where));
  }
  const auto is_stratonovich = [](const NamedNoise& noise) {
    return noise.calculus == NoiseCalculus::stratonovich;
  };
  return {without_fields(rhs, is_white_noise), part_with(std::not_fn(is_stratonovich)),
          part_with(is_stratonovich)};
}

}  // namespace meshwave::detail
