// Stencils that are tables of weights.

#include <algorithm>
#include <cmath>

#include <meshwave/fields/operand_checks.hpp>
#include <meshwave/fields/operators/difference_kernels.hpp>
#include <meshwave/fields/stencil.hpp>

namespace meshwave {
namespace {

Index reach_of(const std::vector<StencilTerm>& terms) {
  if (terms.empty()) throw InputError("apply_stencil: the table is empty. Give at least one term.");
  Index reach;
  for (const auto& [offset, weight] : terms) {
    if (!std::isfinite(weight)) {
      throw InputError(fmt::format("apply_stencil: the weight at {} must be finite, but is {}.",
                                   to_string(offset), weight));
    }
    const auto further = [](std::int64_t so_far, std::int64_t to) {
      return std::max(so_far, std::abs(std::max(to, -INT64_MAX)));
    };
    reach = {further(reach.x, offset.x), further(reach.y, offset.y), further(reach.z, offset.z)};
  }
  return reach;
}

template <class T>
void apply_terms(const MeshExecutor& executor, const Box& box, const detail::GhostView<T>& source,
                 const std::vector<StencilTerm>& terms, Index reach, const View<T>& out) {
  using Real = RealOf<T>;
  using Work = detail::TableWork<Real>;
  constexpr int parts = detail::ScalarTraits<T>::components;
  detail::TiledStencil<Real, Work> kernel{{detail::as_reals(source)},
                                          {parts * reach.x, reach.y, reach.z},
                                          {{}, {}, false, detail::real_view(out)}};
  for (std::size_t first = 0; first < terms.size(); first += Work::terms) {
    for (std::size_t t = 0; t < Work::terms; ++t) {
      const StencilTerm term =
          first + t < terms.size() ? terms[first + t] : StencilTerm{terms[first].offset, 0};
      kernel.work.offsets[t] = {parts * term.offset.x, term.offset.y, term.offset.z};
      kernel.work.weights[t] = static_cast<Real>(term.weight);
    }
    kernel.work.adds = first > 0;
    kernel.launch(executor, detail::real_box(box, parts));
  }
}

}  // namespace

template <class T>
void apply_stencil(const Field<T>& u, const std::vector<StencilTerm>& terms, Field<T>& out,
                   const Boundaries& boundaries) {
  const Index reach = reach_of(terms);
  const detail::GhostView<T> whole[] = {
      detail::stencil_source("apply_stencil", u, reach, out, boundaries)};
  detail::for_each_part<T>(u.mesh(), whole, reach, [&](const Box& part, auto sources) {
    apply_terms(u.mesh().executor(), part, sources[0], terms, reach, out.view());
  });
}

#define MESHWAVE_INSTANTIATE(T)                                                            \
  template void apply_stencil(const Field<T>&, const std::vector<StencilTerm>&, Field<T>&, \
                              const Boundaries&)
MESHWAVE_FOR_EACH_SCALAR(MESHWAVE_INSTANTIATE);
#undef MESHWAVE_INSTANTIATE

}  // namespace meshwave
