// The weights and launches of central differences.

#include <algorithm>
#include <cmath>

#include <meshwave/fields/finite_difference.hpp>
#include <meshwave/fields/operand_checks.hpp>
#include <meshwave/fields/operators/difference_kernels.hpp>
#include <meshwave/fields/operators/halo.hpp>

namespace meshwave {
namespace {

using namespace detail;

/// By derivative, radius and distance, each counted from 1.
constexpr double central_weights[2][3][3] = {
    {{1. / 2}, {2. / 3, -1. / 12}, {3. / 4, -3. / 20, 1. / 60}},
    {{1}, {4. / 3, -1. / 12}, {3. / 2, -3. / 20, 1. / 90}}};

/// The differences of one order on one mesh, for fields of T.
template <class T>
class Differences {
  using Real = RealOf<T>;
  static constexpr int parts = ScalarTraits<T>::components;

 public:
  Differences(const char* operation, const Field<T>& field, const DifferenceOptions& options)
      : operation_(operation), mesh_(field.mesh()), options_(options) {
    if (options.order != 2 && options.order != 4 && options.order != 6) {
      throw InputError(fmt::format("{}: there is no stencil of order {}. Choose 2, 4 or 6.",
                                   operation, options.order));
    }
    if (!mesh_.is_rectangular()) {
      throw InputError(fmt::format(
          "{}: \"{}\" is on a skew mesh, but finite differences need a rectangular one. Use "
          "SpectralDerivatives, or a stencil of your own.",
          operation, field.name()));
    }
  }

  GhostView<T> source(const Field<T>& u, const Field<T>& out) const {
    return stencil_source(operation_, u, reach(), out, options_.boundaries);
  }

  /// `derivative` is 1 or 2.
  template <template <class, int> class Work, int Sources, class... Targets>
  void launch(int derivative, const GhostView<T> (&sources)[Sources], Targets... targets) const {
    const auto with = [&]<int Radius>() {
      TiledStencil<Real, Work<Real, Radius>, Sources> kernel{
          {},
          {parts * reach().x, reach().y, reach().z},
          {along<Radius>(0, derivative), along<Radius>(1, derivative), along<Radius>(2, derivative),
           real_view(targets)...}};
      for_each_part<T>(mesh_, sources, reach(), [&](const Box& part, auto nearby) {
        std::ranges::transform(nearby, kernel.sources, as_reals<T>);
        kernel.launch(mesh_.executor(), real_box(part, parts));
      });
    };
    if (options_.order == 2) with.template operator()<1>();
    if (options_.order == 4) with.template operator()<2>();
    if (options_.order == 6) with.template operator()<3>();
  }

 private:
  Index reach() const {
    const auto layers = [&](int axis) { return axis < mesh_.dimension() ? options_.order / 2 : 0; };
    return {layers(0), layers(1), layers(2)};
  }

  template <int Radius>
  AxisDifference<Real, Radius> along(int axis, int derivative) const {
    AxisDifference<Real, Radius> difference{};
    if (axis >= mesh_.dimension()) return difference;
    difference.step = axis == 0 ? parts : 1;
    for (int j = 0; j < Radius; ++j) {
      difference.weights[j] = static_cast<Real>(central_weights[derivative - 1][Radius - 1][j] /
                                                std::pow(mesh_.spacing()[axis], derivative));
    }
    return difference;
  }

  const char* operation_;
  const Mesh& mesh_;
  const DifferenceOptions& options_;
};

/// Differentiating across a wall turns an even field into an odd one, and the reverse.
template <class Real>
void default_to_gradient(AxisRule<Real>& rule, const AxisEnds& given) {
  if (rule.low == Boundary::periodic) return;
  const auto opposite = [](Boundary kind) {
    return kind == Boundary::neumann ? Boundary::dirichlet : Boundary::neumann;
  };
  if (!given.low) rule.low = opposite(rule.low);
  if (!given.high) rule.high = opposite(rule.high);
}

}  // namespace

template <class T>
void finite_difference_laplacian(const Field<T>& u, Field<T>& out,
                                 const DifferenceOptions& options) {
  const Differences<T> differences("finite_difference_laplacian", u, options);
  differences.template launch<LaplacianWork>(2, {differences.source(u, out)}, out.view());
}

template <class T>
void finite_difference_gradient(const Field<T>& u, const VectorOut<T>& out,
                                const DifferenceOptions& options) {
  constexpr const char* operation = "finite_difference_gradient";
  const Differences<T> differences(operation, u, options);
  require_vector(operation, out, u.mesh());
  GhostView<T> source;
  for (int axis = 0; axis < out.size(); ++axis) source = differences.source(u, out[axis]);
  const auto target = [&](int axis) { return out[axis < out.size() ? axis : 0].view(); };
  differences.template launch<GradientWork>(1, {source}, target(0), target(1), target(2));
}

template <class T>
void finite_difference_divergence(const VectorIn<T>& v, Field<T>& out,
                                  const DifferenceOptions& options) {
  constexpr const char* operation = "finite_difference_divergence";
  const Differences<T> differences(operation, out, options);
  require_vector(operation, v, out.mesh());
  const auto source = [&](int axis) {
    GhostView<T> component = differences.source(v[axis < v.size() ? axis : 0], out);
    default_to_gradient(component.x, options.boundaries.x);
    default_to_gradient(component.y, options.boundaries.y);
    default_to_gradient(component.z, options.boundaries.z);
    return component;
  };
  differences.template launch<DivergenceWork>(1, {source(0), source(1), source(2)}, out.view());
}

#define MESHWAVE_INSTANTIATE(T)                                                                    \
  template void finite_difference_laplacian(const Field<T>&, Field<T>&, const DifferenceOptions&); \
  template void finite_difference_gradient(const Field<T>&, const VectorOut<T>&,                   \
                                           const DifferenceOptions&);                              \
  template void finite_difference_divergence(const VectorIn<T>&, Field<T>&,                        \
                                             const DifferenceOptions&)
MESHWAVE_FOR_EACH_SCALAR(MESHWAVE_INSTANTIATE);
#undef MESHWAVE_INSTANTIATE

}  // namespace meshwave
