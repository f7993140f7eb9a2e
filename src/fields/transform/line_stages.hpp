#pragma once

#include <meshwave/fields/transform/line_transform.hpp>

namespace meshwave::detail {

/// A stage of decimation in frequency, and its inverse, without their twiddles.
/// The radix is 3, 4, 5, 7 or 8; or, in the last stage alone, 1 or 2.
template <class Real>
LineStage<Real> make_line_stage(std::int64_t span, int radix, Simd simd);

}  // namespace meshwave::detail
