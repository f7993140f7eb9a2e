#pragma once

#include <meshwave/fields/reductions.hpp>

namespace meshwave::test {

struct AddOne {
  View<double> u;
  MESHWAVE_HOST_DEVICE void operator()(Index p) const { u(p) += 1; }
};

/// The same source, as one compiler built it.
struct Compiled {
  void (*launch_kernel)(Field<double>& u);
  /// Whether that launch has code for a GPU.
  bool (*has_gpu_code)();
  void (*assign)(Field<Complex<double>>& z, const Field<double>& u);
  void (*add_noise)(Field<double>& u);
  std::tuple<Complex<double>, Extremum> (*reduce)(const Field<Complex<double>>& z);
};

Compiled by_host_compiler();
Compiled by_nvcc();

inline namespace MESHWAVE_COMPILER_NAMESPACE {

inline void launch_kernel(Field<double>& u) {
  u.mesh().executor().for_each(u.mesh().local_box(), AddOne{u.view()});
}
inline bool has_gpu_code() {
  return detail::ThisCompiler::call(detail::EachPoint<AddOne>{}).entry.on_cuda != nullptr;
}
inline void assign(Field<Complex<double>>& z, const Field<double>& u) {
  z = make_complex(exp(-u), coordinates::x) * u;
}
inline void add_noise(Field<double>& u) { u += random_uniform(5); }
inline std::tuple<Complex<double>, Extremum> reduce(const Field<Complex<double>>& z) {
  return in_one_pass(sum_of(z), max_point_of(imag(z)));
}

inline Compiled compiled_here() { return {launch_kernel, has_gpu_code, assign, add_noise, reduce}; }

}  // namespace MESHWAVE_COMPILER_NAMESPACE
}  // namespace meshwave::test
