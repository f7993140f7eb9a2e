#include <cmath>
#include <cstdint>
#include <vector>

#include <meshwave/fields/transform/array_transform.hpp>
#include <meshwave/fields/transform/fftw.hpp>
#include <meshwave/mesh/backends/check_backend.hpp>
#include <meshwave/mesh/error.hpp>

namespace meshwave::detail {
namespace {

template <class Real>
class CheckTransform final : public ArrayTransform<Real> {
 public:
  explicit CheckTransform(const SpectralLayout& layout)
      : executor_(layout.mesh().executor()),
        fftw_(layout.mesh().points()),
        pairs_(layout.conjugate_pairs()),
        point_values_(layout.points().count()),
        mode_values_(2 * layout.modes().count()) {}

  void forward(Real* points, Real* modes) override {
    const auto opening = CheckBackend::open_memory();
    use(points, point_values_, false);
    use(modes, mode_values_, true);
    require_written(points, point_values_);
    fftw_.forward(points, modes);
  }

  void inverse(Real* modes, Real* points) override {
    const auto opening = CheckBackend::open_memory();
    use(modes, mode_values_, true);
    use(points, point_values_, true);
    require_written(modes, mode_values_);
    // FFTW would drop what is not Hermitian. Here it spoils the result in proportion, as it may.
    for (const auto [rank, mirror] : pairs_) {
      const Real excess = std::abs(modes[2 * rank] - modes[2 * mirror]) +
                          std::abs(modes[2 * rank + 1] + modes[2 * mirror + 1]);
      modes[2 * rank] += excess / 2;
    }
    fftw_.inverse(modes, points);
    poison(modes, mode_values_ * sizeof(Real));
  }

 private:
  void use(const Real* array, std::size_t values, bool writes) const {
    dynamic_cast<CheckBackend&>(backend_of(executor_))
        .use("a transform", array, values * sizeof(Real), writes);
    // cuFFT needs the alignment of a complex value; FFTW's plans, which stand in, need this.
    if (reinterpret_cast<std::uintptr_t>(array) % 16 != 0) {
      throw KernelFault("check: an array of a transform is not aligned for complex values.");
    }
  }

  static void require_written(const Real* array, std::size_t values) {
    for (std::size_t i = 0; i < values; ++i) {
      if (std::isnan(array[i]) && is_poison(array + i, sizeof(Real))) {
        throw KernelFault("check: a transform reads unwritten memory. Fill its input first.");
      }
    }
  }

  MeshExecutor executor_;
  FftwArray<Real> fftw_;
  std::vector<ConjugatePair> pairs_;
  std::size_t point_values_;
  std::size_t mode_values_;
};

}  // namespace

template <class Real>
std::unique_ptr<ArrayTransform<Real>> make_check_transform(const SpectralLayout& layout) {
  return std::make_unique<CheckTransform<Real>>(layout);
}

template std::unique_ptr<ArrayTransform<float>> make_check_transform(const SpectralLayout&);
template std::unique_ptr<ArrayTransform<double>> make_check_transform(const SpectralLayout&);

}  // namespace meshwave::detail
