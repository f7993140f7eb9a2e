// Steps along a thread or beads, and the stress of a block.

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include <meshwave/mesh/error.hpp>
#include <meshwave/solvers/polymer/kernels.hpp>
#include <meshwave/solvers/polymer/reduced_mesh.hpp>
#include <meshwave/solvers/scft/chain_propagator.hpp>

namespace meshwave {

using namespace detail;

Contour Contour::of(const PolymerBlock& block, const Mixture& mixture) {
  const double segment_length = mixture.segment_lengths.at(block.monomer);
  if (mixture.model == ChainModel::bead) {
    return {mixture.model, static_cast<int>(block.length) + 1, 1, segment_length};
  }
  const auto pairs = static_cast<int>(std::floor(block.length / (2 * mixture.ds) + 0.5));
  const int steps = 2 * std::max(pairs, 1);
  return {mixture.model, steps, block.length / steps, segment_length};
}

double Contour::weight(int slice) const {
  const bool is_end = slice == 0 || slice == steps;
  if (model == ChainModel::bead) return is_end ? 0 : 1;
  return ds / 3 * (is_end ? 1 : slice % 2 == 1 ? 4 : 2);
}

ChainPropagator::ChainPropagator(const SymmetricMesh& mesh)
    : mesh_(&mesh),
      reduced_(&reduced(mesh)),
      transform_(reduced_->primitive()),
      q_(reduced_->primitive(), "propagator"),
      weight_(reduced_->primitive(), "Boltzmann weight"),
      weight_on_orbits_(mesh.executor(), mesh.orbit_count(), "Boltzmann weight of orbits"),
      half_decay_(mesh.executor(), transform_.mode_count(), "decay of modes"),
      spectrum_(reduced_->primitive(), "spectrum of a propagator"),
      spectral_products_(mesh.executor(), transform_.mode_count(), "stress of modes") {
  clear_stress();
}

void ChainPropagator::require_slice(const char* operation, int slice) const {
  if (slice >= 0 && slice <= contour_.steps) return;
  throw InputError(contour_.steps < 0 ? fmt::format("{}: call prepare() first.", operation)
                                      : fmt::format("{}: the block has the slices 0 to {}, not {}.",
                                                    operation, contour_.steps, slice));
}

void ChainPropagator::prepare(const Contour& contour, Span<const double> w, double offset) {
  require_orbits("ChainPropagator::prepare", *mesh_, w.size());
  contour_ = contour;
  const MeshExecutor& executor = mesh_->executor();
  const double length = contour.model == ChainModel::bead ? 1 : contour.ds / 4;
  apply_to_each(executor, Exponential{weight_on_orbits_.span(), -length, w, offset});
  reduced_->spread(weight_on_orbits_.span(), weight_.view());
  const double spread = contour.segment_length * contour.segment_length * contour.ds / 12;
  apply_to_each(executor, Exponential{half_decay_.span(), -spread, reduced_->k_squared()});
}

void ChainPropagator::advance(Span<const double> start, int first, int last,
                              const std::function<Span<double>(int)>& place_of) {
  if (first >= last) return;
  require_orbits("ChainPropagator::advance", *mesh_, start.size());
  require_slice("ChainPropagator::advance", first);
  require_slice("ChainPropagator::advance", last);
  const bool is_thread = contour_.model == ChainModel::thread;
  View<double> q = q_.view();
  transform_.from_points(
      BeginBlock{{reduced_->orbit_of(), reduced_->share(start)}, q, weight_.view(), is_thread});
  for (int slice = first; slice < last; ++slice) {
    const Span<double> place = place_of(slice + 1);
    if (place.size() > 0) require_orbits("ChainPropagator::advance", *mesh_, place.size());
    const bool is_in_place = place.size() > 0 && reduced_->is_trivial();
    const View<double> next = is_in_place ? View<double>(place.data(), q.box()) : q_.view();
    if (contour_.is_half_bond(slice)) {
      transform_.through_modes(Diffuse<true>{half_decay_.span()});
    } else {
      transform_.through_modes(Diffuse<false>{half_decay_.span()});
    }
    if (is_thread) {
      step_thread(q, next);
    } else {
      transform_.through_points(WeighBead{next, weight_.view(), slice + 1 == contour_.steps});
    }
    if (place.size() > 0 && !is_in_place) reduced_->gather(next, place);
    q = next;
  }
}

void ChainPropagator::step_thread(View<const double> from, View<double> to) {
  const Diffuse<true> half_step{half_decay_.span()};
  transform_.through_points(BeginShortSteps{from, to, weight_.view()});
  transform_.through_modes(half_step);
  transform_.through_points(BetweenShortSteps{weight_.view()});
  transform_.through_modes(half_step);
  transform_.through_points(Extrapolate{to, weight_.view()});
}

void ChainPropagator::clear_stress() {
  apply_to_each(mesh_->executor(), Fill{spectral_products_.span(), 0});
}

void ChainPropagator::add_to_stress(int slice, Span<const double> q, Span<const double> opposite) {
  require_slice("ChainPropagator::add_to_stress", slice);
  require_orbits("ChainPropagator::add_to_stress", *mesh_, q.size());
  require_orbits("ChainPropagator::add_to_stress", *mesh_, opposite.size());
  const bool is_thread = contour_.model == ChainModel::thread;
  const int half_bonds = is_thread ? 0 : contour_.is_half_bond(slice) ? 1 : 2;
  const double length = is_thread ? contour_.weight(slice) : half_bonds / 2.0;
  reduced_->forward(transform_, q, spectrum_);
  reduced_->from_orbits(transform_, opposite);
  transform_.to_modes(AddSpectralProduct{
      spectrum_.view(), half_decay_.span(), half_bonds,
      length * contour_.segment_length * contour_.segment_length / 6, spectral_products_.span()});
}

std::vector<double> ChainPropagator::stress() const {
  return reduced_->sum_with_k_squared_derivatives(spectral_products_.span());
}

}  // namespace meshwave
