// The rotation that makes a cosine transform of a Fourier one.

#pragma once

#include <cstdint>
#include <vector>

#include <meshwave/mesh/portability.hpp>

// Cosine and sine transforms from the Fourier transform of the same length, after Makhoul.
//
// If V is the Fourier transform of a line in NaturalOrder's order, and w = exp(-i pi k / 2n), the
// cosine coefficients are C(k) = (w V(k) + conj(w) V(n - k)) / 2. If every odd point has had its
// sign changed, the same C(k) is the sine coefficient n - k. That is put at the place n - k, and
// sine n at 0, so that a derivative keeps each mode in its place.

namespace meshwave::detail {

/// The cosine and sine of pi k / 2n, for k from 0 to n - 1.
template <class Real>
std::vector<Real> quarter_turns(std::int64_t n);

/// From V to C or back, at the frequencies k and n - k, which may be the same but not 0.
/// `Value` is a number, or a vector of them. Going forward, the cosine and sine come halved.
template <bool IsForward, class Value, class Real>
MESHWAVE_HOST_DEVICE void turn_pair(Value& re, Value& im, Value& mirror_re, Value& mirror_im,
                                    Real cosine, Real sine) {
  if constexpr (IsForward) {
    const Value sum_re = re + mirror_re, sum_im = im + mirror_im;
    const Value gap_re = re - mirror_re, gap_im = im - mirror_im;
    re = cosine * sum_re + sine * gap_im;
    im = cosine * sum_im - sine * gap_re;
    mirror_re = sine * sum_re - cosine * gap_im;
    mirror_im = sine * sum_im + cosine * gap_re;
  } else {
    const Value sum_re = cosine * re + sine * mirror_re, sum_im = cosine * im + sine * mirror_im;
    const Value gap_re = cosine * mirror_im - sine * im, gap_im = sine * re - cosine * mirror_re;
    re = sum_re + gap_re;
    im = sum_im + gap_im;
    mirror_re = sum_re - gap_re;
    mirror_im = sum_im - gap_im;
  }
}

}  // namespace meshwave::detail
