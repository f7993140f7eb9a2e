#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>

#include <Eigen/Eigenvalues>

#include <meshwave/solvers/scft/mixed_state.hpp>

namespace meshwave::detail {
namespace {

/// Shares the free volume among the open species, mostly to copolymers. Their mu is no guide: it
/// may leave the uniform state almost without them, where the ordered one is rich in them.
void close_species(std::vector<Polymer>& all) {
  const auto claim = [](const Polymer& species) {
    const auto alike =
        std::ranges::count(species.blocks, species.blocks[0].monomer, &PolymerBlock::monomer);
    return alike < std::ssize(species.blocks) ? 5.0 : 1.0;
  };
  double room = 1;
  double claims = 0;
  for (const Polymer& species : all) {
    species.amount.is_open ? claims += claim(species) : room -= species.amount.value;
  }
  for (Polymer& species : all) {
    if (species.amount.is_open) species.amount = {.value = room * claim(species) / claims};
  }
}

/// Sums over a block of the correlation exp(-decay x distance along the chain).
struct BlockSums {
  double within;    ///< over pairs of its monomers
  double from_end;  ///< over its monomers, from one end
  double across;    ///< from one end to the other
};

BlockSums block_sums(double length, double decay, ChainModel model) {
  const double x = length * decay;
  if (x < 1e-5) return {length * length * (1 - x / 3), length * (1 - x / 2), 1 - x};
  const double lost = -std::expm1(-x);
  if (model == ChainModel::thread)
    return {2 * (x - lost) / (decay * decay), lost / decay, 1 - lost};
  const double gap = -std::expm1(-decay);
  const double kept = 1 - gap;
  return {(length * (1 + kept) - 2 * kept * lost / gap) / gap, std::sqrt(kept) * lost / gap,
          1 - lost};
}

std::array<int, 2> ends_of(const Polymer& polymer, int block) {
  return polymer.blocks[block].vertices.value_or(std::array{block, block + 1});
}

/// By monomer, the correlation of a vertex with all that lies beyond it, seen from the block
/// `from`.
Eigen::VectorXd reach_beyond(const Polymer& polymer, const std::vector<BlockSums>& sums, int vertex,
                             int from, Eigen::Index types) {
  Eigen::VectorXd reach = Eigen::VectorXd::Zero(types);
  for (int i = 0; i < std::ssize(sums); ++i) {
    const auto [first, second] = ends_of(polymer, i);
    if (i == from || (first != vertex && second != vertex)) continue;
    reach[polymer.blocks[i].monomer] += sums[i].from_end;
    reach += sums[i].across * reach_beyond(polymer, sums, first + second - vertex, i, types);
  }
  return reach;
}

/// The place of the greatest value of a function with one broad peak.
double place_of_peak(double low, double high, const auto& function) {
  for (int round = 0; round < 30; ++round) {
    const double third = std::cbrt(high / low);
    function(low * third) < function(high / third) ? low *= third : high /= third;
  }
  return std::sqrt(low * high);
}

}  // namespace

MixedState::MixedState(Mixture mixture)
    : mixture_(std::move(mixture)), polymer_count_(mixture_.polymers.size()) {
  validate(mixture_);
  for (const Solvent& solvent : std::exchange(mixture_.solvents, {})) {
    mixture_.polymers.push_back({{{solvent.monomer, solvent.size}}, solvent.amount});
  }
  const auto types = std::ssize(mixture_.segment_lengths);
  chi_ = Eigen::MatrixXd::NullaryExpr(types, types,
                                      [&](auto i, auto j) { return mixture_.chi[i][j]; });
  close_species(mixture_.polymers);
  fractions_ = Eigen::VectorXd::Zero(chi_.rows());
  for (const Polymer& species : mixture_.polymers) {
    const double share = species.amount.value / length_of(species);
    for (const PolymerBlock& block : species.blocks)
      fractions_[block.monomer] += share * block.length;
  }
}

double MixedState::fraction_of(const std::vector<int>& monomers) const {
  return fractions_(monomers).sum();
}

Eigen::MatrixXd MixedState::correlations(double k_squared) const {
  const Eigen::Index types = chi_.rows();
  Eigen::MatrixXd matrix = Eigen::MatrixXd::Zero(types, types);
  for (std::size_t n = 0; n < mixture_.polymers.size(); ++n) {
    const Polymer& species = mixture_.polymers[n];
    std::vector<BlockSums> sums;
    for (const PolymerBlock& block : species.blocks) {
      const double b = n < polymer_count_ ? mixture_.segment_lengths[block.monomer] : 0;
      sums.push_back(block_sums(block.length, k_squared * b * b / 6, mixture_.model));
    }
    const double chains = species.amount.value / length_of(species);
    for (int i = 0; i < std::ssize(sums); ++i) {
      const int monomer = species.blocks[i].monomer;
      matrix(monomer, monomer) += chains * sums[i].within;
      for (const int vertex : ends_of(species, i)) {
        matrix.col(monomer) +=
            chains * sums[i].from_end * reach_beyond(species, sums, vertex, i, types);
      }
    }
  }
  return matrix;
}

double MixedState::instability() const {
  const auto at = [&](double k) {
    const Eigen::MatrixXd s = correlations(k * k);
    const Eigen::VectorXd sums = s.rowwise().sum();
    // The eigenvalues of the response times -chi, through a matrix that is symmetric.
    const Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> response(s - sums * sums.transpose() /
                                                                          sums.sum());
    const Eigen::MatrixXd root =
        response.eigenvectors() * response.eigenvalues().cwiseMax(0).cwiseSqrt().asDiagonal();
    return Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd>(-root.transpose() * chi_ * root)
        .eigenvalues()
        .maxCoeff();
  };
  double size = 0;
  for (const Polymer& species : mixture_.polymers)
    size =
        std::max(size, std::ranges::max(mixture_.segment_lengths) * std::sqrt(length_of(species)));
  // There may be several peaks.
  constexpr double ratio = 1.5;
  std::vector<double> waves{0.01 / size};
  while (waves.back() < 1000 / size) waves.push_back(ratio * waves.back());
  const double best = std::ranges::max(waves, {}, at);
  return at(place_of_peak(best / ratio, best * ratio, at));
}

MixedState::Ordering MixedState::ordering(const std::vector<int>& core,
                                          const std::vector<int>& neutral) const {
  Eigen::VectorXd on_core = Eigen::VectorXd::Zero(chi_.rows());
  on_core(core).setOnes();
  on_core(neutral).setConstant(fraction_of(core) / (1 - fraction_of(neutral)));
  // The densities that a field on the core brings about, at a constant total.
  const auto response = [&](const MixedState& state, double k) -> Eigen::VectorXd {
    const Eigen::MatrixXd s = state.correlations(k * k);
    const Eigen::VectorXd sums = s.rowwise().sum();
    return s * on_core - sums * (sums.dot(on_core) / sums.sum());
  };

  // Alone, the copolymers have a finite period, which a blend near macrophase separation lacks.
  MixedState melt = *this;
  double size = 0;
  double copolymer_share = 0;
  for (Polymer& species : melt.mixture_.polymers) {
    const auto is_core = [&](const PolymerBlock& block) { return on_core[block.monomer] == 1; };
    for (const PolymerBlock& block : species.blocks) {
      size = std::max(size, mixture_.segment_lengths[block.monomer] * std::sqrt(block.length));
    }
    const bool joins = std::ranges::any_of(species.blocks, is_core) &&
                       !std::ranges::all_of(species.blocks, is_core);
    copolymer_share += joins ? species.amount.value : 0;
    species.amount.value = joins ? species.amount.value + 1e-9 : 0;
  }
  const double melt_peak =
      copolymer_share == 0 ? 4 / size : place_of_peak(0.1 / size, 100 / size, [&](double k) {
        return response(melt, k).dot(on_core);
      });

  // The energy that such a wave gains, over the entropy that it costs.
  const auto segregation = [&](double k) {
    const Eigen::VectorXd change = response(*this, k);
    return -change.dot(chi_ * change) / change.dot(on_core);
  };
  const double longest = melt_peak * std::sqrt(std::max(copolymer_share, 0.1));
  const double peak =
      segregation(melt_peak) > 0 ? place_of_peak(longest, 1.1 * melt_peak, segregation) : melt_peak;
  return {2 * std::numbers::pi / peak, std::max(0.0, segregation(peak))};
}

}  // namespace meshwave::detail
