#include <cmath>
#include <vector>

#include "fields/expression/both_compilers.hpp"
#include "support/devices.hpp"

namespace meshwave::test {
namespace {

class LinkOrder : public OnEachDevice {
 protected:
  static constexpr int points = 5000;
  Field<double> twos() const {
    Field<double> u(Mesh(executor(), {.points = {points}, .length = {points}}));
    u.assign(std::vector(points, 2.0));
    return u;
  }
};
MESHWAVE_TEST_ON_EACH_DEVICE(LinkOrder);

TEST_P(LinkOrder, OnlyNvccsLaunchOfAKernelCanRunOnAGpu) {
  EXPECT_TRUE(by_nvcc().has_gpu_code());
  EXPECT_FALSE(by_host_compiler().has_gpu_code());
  Field<double> u = twos();
  by_nvcc().launch_kernel(u);
  const bool is_gpu = GetParam() == "cuda";
  if (is_gpu) {
    EXPECT_THROW(by_host_compiler().launch_kernel(u), LaunchError);
  } else {
    by_host_compiler().launch_kernel(u);
  }
  EXPECT_EQ(u.to_host(), std::vector(points, is_gpu ? 3.0 : 4.0));
}

TEST_P(LinkOrder, ExpressionsRunFromBothCompilers) {
  for (const Compiled& compiled : {by_host_compiler(), by_nvcc()}) {
    const Field<double> u = twos();
    Field<Complex<double>> z(u.mesh());
    compiled.assign(z, u);
    const auto [total, peak] = compiled.reduce(z);
    EXPECT_NEAR(total.re, points * 2 * std::exp(-2), 1e-11);
    EXPECT_EQ(total.im, points * (points - 1));
    EXPECT_EQ(peak.value, 2 * (points - 1));
    EXPECT_EQ(peak.index, Index{points - 1});
  }
}

TEST_P(LinkOrder, BothCompilersDrawTheSameNumbers) {
  Field<double> a = twos();
  Field<double> b = twos();
  by_host_compiler().add_noise(a);
  by_nvcc().add_noise(b);
  EXPECT_EQ(a.to_host(), b.to_host());
  EXPECT_NE(a.to_host(), twos().to_host());
}

}  // namespace
}  // namespace meshwave::test
