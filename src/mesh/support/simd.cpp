// Chooses the instruction set.

#include <cstdlib>
#include <string_view>

#include <fmt/core.h>

#include <meshwave/mesh/error.hpp>
#include <meshwave/mesh/support/simd.hpp>

namespace meshwave::detail {

Simd widest_simd() {
#ifdef __x86_64__
  if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma")) return Simd::baseline;
  const bool has_avx512 = __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
                          __builtin_cpu_supports("avx512vl");
  return has_avx512 ? Simd::avx512 : Simd::avx2;
#else
  return Simd::baseline;
#endif
}

Simd chosen_simd() {
  const char* variable = std::getenv("MESHWAVE_SIMD");
  const std::string_view asked = variable != nullptr ? variable : "";
  if (asked.empty()) return widest_simd();
  for (const Simd simd : {Simd::baseline, Simd::avx2, Simd::avx512}) {
    if (asked != to_string(simd)) continue;
    if (simd <= widest_simd()) return simd;
    throw InputError(fmt::format(
        "MESHWAVE_SIMD is {}, but this processor has only {}. Unset it, or choose that.", asked,
        to_string(widest_simd())));
  }
  throw InputError(
      fmt::format("MESHWAVE_SIMD is \"{}\". Unset it, or choose baseline, avx2 or avx512.", asked));
}

const char* to_string(Simd simd) {
  return simd == Simd::avx512 ? "avx512" : simd == Simd::avx2 ? "avx2" : "baseline";
}

}  // namespace meshwave::detail
