#include <cmath>

#include <Eigen/Core>

#include <meshwave/solvers/scft/chain_graph.hpp>
#include <meshwave/solvers/scft/linear_response.hpp>

namespace meshwave::detail {
namespace {

/// The fall of a propagator from 1, for a unit wave in the field of each monomer.
struct BranchResponse {
  Eigen::VectorXd at_tail;
  Eigen::VectorXd integral;
};

BranchResponse respond(const ChainGraph::Branch& branch, Eigen::VectorXd q, double k_squared) {
  const Contour& contour = branch.contour;
  const double half = std::exp(-k_squared * std::pow(contour.segment_length, 2) * contour.ds / 12);
  const bool is_bead = contour.model == ChainModel::bead;
  // To first order in the field, the extrapolated step integrates it by Simpson's rule.
  const double source = is_bead ? 1 : contour.ds * (1 + 4 * half + half * half) / 6;
  Eigen::VectorXd integral = contour.weight(0) * q;
  for (int slice = 1; slice <= contour.steps; ++slice) {
    q *= contour.is_half_bond(slice - 1) ? half : half * half;
    if (!is_bead || slice < contour.steps) q[branch.monomer] += source;
    integral += contour.weight(slice) * q;
  }
  // Both propagators through a bead hold its weight, which counts once.
  if (is_bead) integral[branch.monomer] -= branch.length / 2;
  return {q, integral};
}

}  // namespace

std::vector<std::vector<double>> density_response(const Mixture& mixture,
                                                  const std::vector<double>& phi,
                                                  const std::vector<double>& k_squared) {
  const ChainGraph graph(mixture);
  const auto types = std::ssize(mixture.segment_lengths);
  std::vector<std::vector<double>> response(types);
  for (const double k2 : k_squared) {
    std::vector<BranchResponse> branches;
    for (const ChainGraph::Branch& branch : graph.branches) {
      Eigen::VectorXd head = Eigen::VectorXd::Zero(types);
      for (const int source : branch.sources) head += branches[source].at_tail;
      branches.push_back(respond(branch, head, k2));
    }

    Eigen::VectorXd total = Eigen::VectorXd::Zero(types);
    std::size_t species = 0;
    for (const std::vector<ChainGraph::Pair>& polymer : graph.pairs) {
      double length = 0;
      for (const auto [one, other] : polymer) length += graph.branches[one].length;
      for (const auto [one, other] : polymer) {
        total += phi[species] / length * (branches[one].integral + branches[other].integral);
      }
      ++species;
    }
    for (const Solvent& solvent : mixture.solvents)
      total[solvent.monomer] += phi[species++] * solvent.size;
    for (int m = 0; m < types; ++m) response[m].push_back(total[m]);
  }
  return response;
}

}  // namespace meshwave::detail
