// The noises that formulas use by name.

#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <meshwave/fields/formula/lowering.hpp>
#include <meshwave/solvers/pde/unknowns.hpp>

namespace meshwave::detail {

/// One real component of a named noise. It is white in time, and has its tag from first_noise_tag
/// on. A coloured noise is a field that steps advance, and this drives it.
struct NoiseSource {
  NamedNoise noise;
  Expr field;
  std::uint64_t stream;
  /// On modes, or uniform: what is even in k, and for a complex noise what is odd.
  Expr spectrum;
  Expr odd_spectrum;
  /// Of a coloured one, that field's tag.
  std::optional<int> coloured{};
};

/// Adds a problem's noises to `names`, and the coloured ones to `memories`, from `first_tag` on.
/// @throws InputError, as does the next.
std::vector<NoiseSource> declare_noises(Graph& graph, const Mesh& mesh, const PdeProblem& problem,
                                        Names& names, std::vector<Unknown>& memories,
                                        int first_tag);

/// A right-hand side, as what has no white noise in it, and what has, by its calculus.
struct NoisyTerms {
  Expr drift;
  Expr ito;
  Expr stratonovich;
};
NoisyTerms noisy_terms(Expr rhs, const Formula& typed, const std::vector<NoiseSource>& sources);

inline bool is_white_noise(int tag) { return tag >= first_noise_tag; }

}  // namespace meshwave::detail
