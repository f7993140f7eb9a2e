#pragma once

#include <meshwave/fields/pointwise/complex_functions.hpp>

// What the inner nodes of an expression do. Each `of` takes real values and Pairs alike.

namespace meshwave::detail::fused {

#define MESHWAVE_ARITHMETIC(Name, symbol)           \
  struct Name {                                     \
    template <class A, class B>                     \
    MESHWAVE_HOST_DEVICE static auto of(A a, B b) { \
      return a symbol b;                            \
    }                                               \
  }
MESHWAVE_ARITHMETIC(Add, +);
MESHWAVE_ARITHMETIC(Subtract, -);
MESHWAVE_ARITHMETIC(Multiply, *);
MESHWAVE_ARITHMETIC(Divide, /);
#undef MESHWAVE_ARITHMETIC

struct Negate {
  template <class A>
  MESHWAVE_HOST_DEVICE static A of(A a) {
    return -a;
  }
};

template <Op Operation>
struct Call {
  template <class A>
  MESHWAVE_HOST_DEVICE static auto of(A a) {
    return call<Operation>(a);
  }

  template <class A, class B>
  MESHWAVE_HOST_DEVICE static auto of(A a, B b) {
    if constexpr (!is_pair<A> && !is_pair<B>) {
      return call<Operation>(a, b);
    } else if constexpr (Operation == Op::power) {
      return pair_power(as_pair(a), as_pair(b));
    } else {
      static_assert(Operation == Op::equal,
                    "This function takes only real values. Use real(), imag() or abs().");
      return call<Op::equal>(as_pair(a).re, as_pair(b).re) *
             call<Op::equal>(as_pair(a).im, as_pair(b).im);
    }
  }
};

struct Where {
  template <class Test, class A, class B>
  MESHWAVE_HOST_DEVICE static auto of(Test test, A a, B b) {
    static_assert(!is_pair<Test>, "The test of where() must be real.");
    if constexpr (is_pair<A> || is_pair<B>) {
      return pair_where(test, as_pair(a), as_pair(b));
    } else {
      return call<Op::where>(test, a, b);
    }
  }
};

struct RealPart {
  template <class A>
  MESHWAVE_HOST_DEVICE static auto of(A a) {
    return as_pair(a).re;
  }
};

struct ImaginaryPart {
  template <class A>
  MESHWAVE_HOST_DEVICE static auto of(A a) {
    return as_pair(a).im;
  }
};

struct Phase {
  template <class A>
  MESHWAVE_HOST_DEVICE static auto of(A a) {
    return call<Op::atan2>(as_pair(a).im, as_pair(a).re);
  }
};

struct Conjugate {
  template <class A>
  MESHWAVE_HOST_DEVICE static A of(A a) {
    if constexpr (is_pair<A>) a.im = -a.im;
    return a;
  }
};

struct SquaredModulus {
  template <class A>
  MESHWAVE_HOST_DEVICE static auto of(A a) {
    if constexpr (is_pair<A>) {
      return a.re * a.re + a.im * a.im;
    } else {
      return a * a;
    }
  }
};

struct MakeComplex {
  template <class A>
  MESHWAVE_HOST_DEVICE static auto of(A a) {
    return as_pair(a);
  }

  template <class A, class B>
  MESHWAVE_HOST_DEVICE static Pair<A> of(A re, B im) {
    static_assert(!is_pair<A> && !is_pair<B>, "The parts of a complex value must be real.");
    return {re, im};
  }
};

template <int Exponent>
struct WholePower {
  template <class A>
  MESHWAVE_HOST_DEVICE static A of(A a) {
    static_assert(Exponent != 0, "pow<0> is 1.");
    if constexpr (Exponent < 0) {
      return decltype(as_pair(a).re)(1) / WholePower<-Exponent>::of(a);
    } else if constexpr (Exponent == 1) {
      return a;
    } else if constexpr (Exponent % 2 == 0) {
      return WholePower<Exponent / 2>::of(a * a);
    } else {
      return WholePower<Exponent - 1>::of(a) * a;
    }
  }
};

}  // namespace meshwave::detail::fused
