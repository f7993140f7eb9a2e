// The one table of pointwise functions, for C++ arithmetic and typed formulas on every device.
//
// To add a function, write its struct and name it in MESHWAVE_FUNCTIONS. A struct has:
//
//   traits    what the formula compiler must know of it
//   real      its value for numbers. One that is made of others takes any R, and needs no Op.
//   complex   optional: its principal value, with the branch cuts of std::complex
//   slope     its rate of change, from its value, and each argument followed by its own rate
//
// A function is taken as monotonic in its arguments, or in their sizes if it is even. For one that
// is not, bounds_of in solvers/pde/forcing.cpp needs a case.

#pragma once

#include <cstdint>
#include <numbers>

#include <meshwave/fields/pointwise/pair.hpp>
#include <meshwave/fields/pointwise/series.hpp>

// clang-format off
/// Those with this name in C++ and in formulas.
#define MESHWAVE_FUNCTIONS(F)                                                                     \
  F(abs, Abs) F(sign, Sign) F(floor, Floor) F(sqrt, Sqrt) F(exp, Exp) F(log, Log) F(erf, Erf)     \
  F(sin, Sin) F(cos, Cos) F(tan, Tan) F(asin, Asin) F(acos, Acos) F(atan, Atan) F(atan2, Atan2)   \
  F(sinh, Sinh) F(cosh, Cosh) F(tanh, Tanh) F(hypot, Hypot) F(min, Minimum) F(max, Maximum)       \
  F(where, Where) F(erfc, Erfc) F(erfcx, Erfcx) F(expm1, Expm1) F(log1p, Log1p) F(log10, Log10)   \
  F(asinh, Asinh) F(acosh, Acosh) F(atanh, Atanh) F(gamma, Gamma)
/// Likewise, but made of those above.
#define MESHWAVE_COMPOSITES(F)                                                                    \
  F(real, RealPart) F(imag, ImaginaryPart) F(conj, Conjugate) F(arg, Argument)                    \
  F(abs2, SquaredModulus) F(ceil, Ceil) F(mod, Modulo) F(clamp, Clamp)
/// Those that are written as symbols.
#define MESHWAVE_OPERATORS(F)                                                                     \
  F(copy, Copy) F(negate, Negate) F(add, Add) F(subtract, Subtract) F(multiply, Multiply)         \
  F(divide, Divide) F(power, Power) F(less, Less) F(less_equal, LessEqual) F(equal, Equal)
/// Those that only an assembler makes. A loop costs about a store, whatever comes before it.
#define MESHWAVE_FUSIONS(F)                                                                       \
  F(negated_multiply, NegatedMultiply) F(multiply_add, MultiplyAdd)                               \
  F(multiply_subtract, MultiplySubtract) F(negated_multiply_add, NegatedMultiplyAdd)              \
  F(multiply_twice, MultiplyTwice) F(sum_of_products, SumOfProducts)                              \
  F(difference_of_products, DifferenceOfProducts) F(squared_distance, SquaredDistance)
#define MESHWAVE_OPERATIONS(F) MESHWAVE_OPERATORS(F) MESHWAVE_FUSIONS(F) MESHWAVE_FUNCTIONS(F)
// clang-format on

namespace meshwave::detail {

/// What graphs and bytecode are made of. All are real: complex values are taken apart first.
enum class Op : std::uint8_t {
#define MESHWAVE_ENUMERATOR(name, Function) name,
  MESHWAVE_OPERATIONS(MESHWAVE_ENUMERATOR)
#undef MESHWAVE_ENUMERATOR
};

/// What becomes of a value when the sign of an argument changes.
enum class Reflection : std::uint8_t { unknown, even, odd };

enum class Cost : std::uint8_t {
  least,   ///< An instruction or two, on any device
  low,     ///< Less than fetching a stored result
  series,  ///< More than that, but vectorised
  call,    ///< It may call the mathematical library
};

enum class Continuity : std::uint8_t { smooth, kinked, stepped };

struct FunctionTraits {  // NOLINT(clang-analyzer-optin.performance.Padding)
  const char* help = "";
  int arity = 1;
  /// How to call it, for messages.
  const char* arguments = arity == 1 ? "a" : "a, b";
  Reflection symmetry = Reflection::unknown;
  Cost cost = Cost::call;
  Continuity continuity = Continuity::smooth;
  /// Whether the first two arguments may change places.
  bool commutes = false;
  /// Of the real arguments that have real values.
  double lowest = -HUGE_VAL;
  double highest = HUGE_VAL;

  constexpr bool has_bounded_domain() const { return lowest > -HUGE_VAL || highest < HUGE_VAL; }
};

namespace fused {

#define MESHWAVE_DECLARE(name, Function) struct Function;
MESHWAVE_OPERATIONS(MESHWAVE_DECLARE)
#undef MESHWAVE_DECLARE

#define ON_NUMBERS                 \
  template <std::floating_point R> \
  MESHWAVE_HOST_DEVICE static R
#define ON_ANY       \
  template <class R> \
  MESHWAVE_HOST_DEVICE static auto
#define ON_TWO                \
  template <class A, class B> \
  MESHWAVE_HOST_DEVICE static auto

using Traits = FunctionTraits;
inline constexpr Reflection even = Reflection::even;
inline constexpr Reflection odd = Reflection::odd;

template <class Value, class R>
MESHWAVE_HOST_DEVICE Pair<R> operator/(Value a, Pair<R> b) {
  // Scaling first keeps the squared modulus from overflowing or vanishing.
  const Pair<R> unit = b / call<Maximum>(call<Abs>(b.re), call<Abs>(b.im));
  return a * Pair<R>{unit.re, -unit.im} / (b.re * unit.re + b.im * unit.im);
}

/// a / b, but 0 where b is.
template <class R>
MESHWAVE_HOST_DEVICE R guarded_quotient(R a, R b) {
  return call<Where>(b, a / b, like(a, 0));
}

// Operators

struct Copy {
  static constexpr Traits traits{.symmetry = odd, .cost = Cost::least};
  ON_NUMBERS real(R a) { return a; }
  ON_ANY slope(R /*value*/, R /*a*/, R da) { return da; }
};

struct Negate {
  static constexpr Traits traits = Copy::traits;
  ON_NUMBERS real(R a) { return -a; }
  ON_ANY complex(Pair<R> z) { return -z; }
  ON_ANY slope(R /*value*/, R /*a*/, R da) { return -da; }
};

struct Add {
  static constexpr Traits traits{.arity = 2, .cost = Cost::least, .commutes = true};
  ON_NUMBERS real(R a, R b) { return a + b; }
  ON_TWO complex(A a, B b) { return a + b; }
  ON_ANY slope(R /*value*/, R /*a*/, R da, R /*b*/, R db) { return da + db; }
};

struct Subtract {
  static constexpr Traits traits{.arity = 2, .cost = Cost::least};
  ON_NUMBERS real(R a, R b) { return a - b; }
  ON_TWO complex(A a, B b) { return a - b; }
  ON_ANY slope(R /*value*/, R /*a*/, R da, R /*b*/, R db) { return da - db; }
};

struct Multiply {
  static constexpr Traits traits = Add::traits;
  ON_NUMBERS real(R a, R b) { return a * b; }
  ON_TWO complex(A a, B b) { return a * b; }
  ON_ANY slope(R /*value*/, R a, R da, R b, R db) { return da * b + a * db; }
};

struct Divide {
  static constexpr Traits traits{.arity = 2, .cost = Cost::low};
  ON_NUMBERS real(R a, R b) { return a / b; }
  ON_TWO complex(A a, B b) { return a / b; }
  ON_ANY slope(R value, R /*a*/, R da, R b, R db) {
    // Far out in 1/cosh(x) or 1/(1 + exp(x)), both the divisor and its slope overflow.
    const R rate = (da - value * db) / b;
    return db.is(0) ? rate : call<Where>(like(b, 1) / b, rate, like(b, 0));
  }
};

struct Power {
  static constexpr Traits traits{.arity = 2, .lowest = 0};
  ON_NUMBERS real(R a, R b) { return math::pow(a, b); }
  ON_TWO complex(A a, B b) {
    const auto base = as_pair(a);
    return call<Where>(call<Abs>(base), call<Exp>(as_pair(b) * call<Log>(base)),
                       call<Power>(like(base.re, 0), as_pair(b).re));
  }
  ON_ANY slope(R value, R a, R da, R b, R db) {
    return b * call<Power>(a, b - like(b, 1)) * da + value * call<Log>(a) * db;
  }
};

struct Less {
  static constexpr Traits traits{.arity = 2, .cost = Cost::low, .continuity = Continuity::stepped};
  ON_NUMBERS real(R a, R b) { return choose(a < b, R{1}, R{0}); }
};

struct LessEqual {
  static constexpr Traits traits = Less::traits;
  ON_NUMBERS real(R a, R b) { return choose(a <= b, R{1}, R{0}); }
};

struct Equal {
  static constexpr Traits traits{
      .arity = 2, .cost = Cost::low, .continuity = Continuity::stepped, .commutes = true};
  ON_NUMBERS real(R a, R b) { return choose(a == b, R{1}, R{0}); }
  ON_TWO complex(A a, B b) {
    return call<Equal>(as_pair(a).re, as_pair(b).re) * call<Equal>(as_pair(a).im, as_pair(b).im);
  }
};

#define MESHWAVE_FUSION(Function, count, value)                                              \
  struct Function {                                                                          \
    static constexpr Traits traits{.arity = (count), .cost = Cost::least, .commutes = true}; \
    ON_NUMBERS real(R a, R b, [[maybe_unused]] R c = 0, [[maybe_unused]] R d = 0) {          \
      return value;                                                                          \
    }                                                                                        \
  }
MESHWAVE_FUSION(NegatedMultiply, 2, -(a* b));
MESHWAVE_FUSION(MultiplyAdd, 3, (a * b) + c);
MESHWAVE_FUSION(MultiplySubtract, 3, (a * b) - c);
MESHWAVE_FUSION(NegatedMultiplyAdd, 3, c - (a * b));
MESHWAVE_FUSION(MultiplyTwice, 3, (a * b) * c);
MESHWAVE_FUSION(SumOfProducts, 4, (a * b) + (c * d));
MESHWAVE_FUSION(DifferenceOfProducts, 4, (a * b) - (c * d));
MESHWAVE_FUSION(SquaredDistance, 4, (a - b) * (a - b) + (c - d) * (c - d));
#undef MESHWAVE_FUSION

// Sizes and choices

struct Abs {
  static constexpr Traits traits{.help = "The absolute value, or the modulus",
                                 .symmetry = even,
                                 .cost = Cost::low,
                                 .continuity = Continuity::kinked};
  ON_NUMBERS real(R a) { return math::abs(a); }
  ON_ANY complex(Pair<R> z) { return call<Hypot>(z.re, z.im); }
  ON_ANY slope(R /*value*/, R a, R da) { return call<Sign>(a) * da; }
};

struct Sign {
  static constexpr Traits traits{.help = "`a/abs(a)`, and 0 at 0",
                                 .symmetry = odd,
                                 .cost = Cost::low,
                                 .continuity = Continuity::stepped};
  ON_NUMBERS real(R a) { return choose(a > 0, R{1}, choose(a < 0, R{-1}, a)); }
  ON_ANY complex(Pair<R> z) { return call<Where>(call<Abs>(z), z / call<Abs>(z), like(z.re, 0)); }
};

struct Floor {
  static constexpr Traits traits{
      .help = "`a` rounded down", .cost = Cost::low, .continuity = Continuity::stepped};
  ON_NUMBERS real(R a) { return math::floor(a); }
};

struct Hypot {
  static constexpr Traits traits{.help = "`sqrt(a*a + b*b)`, without needless overflow",
                                 .arity = 2,
                                 .symmetry = even,
                                 .continuity = Continuity::kinked,
                                 .commutes = true};
  ON_NUMBERS real(R a, R b) { return math::hypot(a, b); }
  ON_ANY slope(R value, R a, R da, R b, R db) { return guarded_quotient(a * da + b * db, value); }
};

struct Minimum {
  static constexpr Traits traits{.help = "The lesser; not a number if either is not",
                                 .arity = 2,
                                 .cost = Cost::low,
                                 .continuity = Continuity::kinked,
                                 .commutes = true};
  ON_NUMBERS real(R a, R b) { return spoilt_by(b, b < a ? b : a); }
  ON_ANY slope(R /*value*/, R a, R da, R b, R db) { return call<Where>(call<Less>(a, b), da, db); }
};

struct Maximum {
  static constexpr Traits traits{.help = "The greater; not a number if either is not",
                                 .arity = 2,
                                 .cost = Cost::low,
                                 .continuity = Continuity::kinked,
                                 .commutes = true};
  ON_NUMBERS real(R a, R b) { return spoilt_by(b, b > a ? b : a); }
  ON_ANY slope(R /*value*/, R a, R da, R b, R db) { return call<Where>(call<Less>(a, b), db, da); }
};

struct Where {
  static constexpr Traits traits{
      .help = "`a` where the real `test` is not 0, and else `b`. A NaN in the other does no harm.",
      .arity = 3,
      .arguments = "test, a, b",
      .cost = Cost::low};
  ON_NUMBERS real(R test, R a, R b) { return choose(test != 0, a, b); }
  template <class R, class A, class B>
    requires(!is_pair<R>)
  MESHWAVE_HOST_DEVICE static Pair<R> complex(R test, A a, B b) {
    return {call<Where>(test, as_pair(a).re, as_pair(b).re),
            call<Where>(test, as_pair(a).im, as_pair(b).im)};
  }
  ON_ANY slope(R /*value*/, R test, R /*rate*/, R /*a*/, R da, R /*b*/, R db) {
    return call<Where>(test, da, db);
  }
};

struct Ceil {
  static constexpr Traits traits{.help = "`a` rounded up", .cost = Cost::low};
  ON_ANY real(R a) { return -call<Floor>(-a); }
};

struct Modulo {
  static constexpr Traits traits{.help = "`a - b*floor(a/b)`", .arity = 2, .cost = Cost::low};
  ON_ANY real(R a, R b) { return a - b * call<Floor>(a / b); }
};

struct Clamp {
  static constexpr Traits traits{.help = "`a`, but no less than `low` and no more than `high`",
                                 .arity = 3,
                                 .arguments = "a, low, high",
                                 .cost = Cost::low};
  ON_ANY real(R a, R low, R high) { return call<Minimum>(call<Maximum>(a, low), high); }
};

// Roots, exponentials and their kin

struct Sqrt {
  static constexpr Traits traits{.help = "The square root", .cost = Cost::low, .lowest = 0};
  ON_NUMBERS real(R a) { return math::sqrt(a); }
  ON_ANY complex(Pair<R> z) {
    // The larger part comes from a sum, and the smaller from a quotient, so that nothing cancels.
    const R half = like(z.re, 0.5);
    const R larger = call<Sqrt>(half * call<Abs>(z) + half * call<Abs>(z.re));
    const R smaller = guarded_quotient(half * call<Abs>(z.im), larger);
    const Pair<R> root = call<Where>(call<Less>(z.re, like(half, 0)), Pair<R>{smaller, larger},
                                     Pair<R>{larger, smaller});
    // On the cut, the sign of a zero tells the side, as it does for log.
    const R is_below = call<Less>(z.im + like(half, 1) / z.im, like(half, 0));
    return Pair<R>{root.re, call<Where>(is_below, opposite(root.im), root.im)};
  }
  ON_ANY slope(R value, R a, R da) { return guarded_quotient(like(a, 0.5) * da, value); }
};

struct Exp {
  static constexpr Traits traits{.help = "e to the power of `a`", .cost = Cost::series};
  ON_NUMBERS real(R a) { return MESHWAVE_SERIES_ELSE(series_exp(a), math::exp(a)); }
  ON_ANY complex(Pair<R> z) { return call<Exp>(z.re) * Pair<R>{call<Cos>(z.im), call<Sin>(z.im)}; }
  ON_ANY slope(R value, R /*a*/, R da) { return value * da; }
};

struct Log {
  static constexpr Traits traits{
      .help = "The natural logarithm", .cost = Cost::series, .lowest = 0};
  ON_NUMBERS real(R a) { return MESHWAVE_SERIES_ELSE(series_log(a), math::log(a)); }
  ON_ANY complex(Pair<R> z) { return Pair<R>{call<Log>(call<Abs>(z)), call<Atan2>(z.im, z.re)}; }
  ON_ANY slope(R /*value*/, R a, R da) { return like(a, 1) / a * da; }
};

struct Expm1 {
  static constexpr Traits traits{.help = "`exp(a) - 1`, with all its digits near 0"};
  ON_NUMBERS real(R a) { return math::expm1(a); }
  ON_ANY slope(R /*value*/, R a, R da) { return call<Exp>(a) * da; }
};

struct Log1p {
  static constexpr Traits traits{.help = "`log(1 + a)`, with all its digits near 0", .lowest = -1};
  ON_NUMBERS real(R a) { return math::log1p(a); }
  ON_ANY slope(R /*value*/, R a, R da) { return like(a, 1) / (like(a, 1) + a) * da; }
};

struct Log10 {
  static constexpr Traits traits{.help = "The logarithm to base 10", .lowest = 0};
  ON_NUMBERS real(R a) { return std::log10(a); }
  ON_ANY slope(R /*value*/, R a, R da) { return like(a, std::numbers::log10e) / a * da; }
};

struct Erf {
  static constexpr Traits traits{.help = "The error function", .symmetry = odd};
  ON_NUMBERS real(R a) { return math::erf(a); }
  ON_ANY slope(R /*value*/, R a, R da) {
    return like(a, 2 * std::numbers::inv_sqrtpi) * call<Exp>(-(a * a)) * da;
  }
};

struct Erfc {
  static constexpr Traits traits{.help = "`1 - erf(a)`, with all its digits for a large `a`"};
  ON_NUMBERS real(R a) { return math::erfc(a); }
  ON_ANY slope(R value, R a, R da) { return -Erf::slope(value, a, da); }
};

struct Erfcx {
  static constexpr Traits traits{.help = "`exp(a*a)*erfc(a)`, which does not underflow"};
  ON_NUMBERS real(R a) {
#ifdef __CUDA_ARCH__
    return std::is_same_v<R, float> ? ::erfcxf(a) : ::erfcx(a);
#else
    const double x = a;
    if (x < 25) {
      const double square = x * x;
      const double lost = x > -30 ? std::fma(x, x, -square) : 0;
      return static_cast<R>(std::exp(square) * (1 + lost) * std::erfc(x));
    }
    double series = 1;
    for (int n = 15; n > 0; n -= 2) series = 1 - n / (2 * x * x) * series;
    return static_cast<R>(std::numbers::inv_sqrtpi / x * series);
#endif
  }
  ON_ANY slope(R value, R a, R da) {
    return like(a, 2) * (a * value - like(a, std::numbers::inv_sqrtpi)) * da;
  }
};

struct Gamma {
  static constexpr Traits traits{.help = "The gamma function"};
  ON_NUMBERS real(R a) {
#ifdef __CUDA_ARCH__
    // CUDA's own takes so many registers that the interpreter would lose a quarter of its warps.
    if constexpr (std::is_same_v<R, double>)
      return (a < 0 && 2 * std::floor(a / 2) != std::floor(a) ? -1 : 1) * std::exp(std::lgamma(a));
    else
#endif
      return std::tgamma(a);
  }
  ON_ANY slope(R value, R a, R da) {
    // The digamma function: by reflection, recurrence and Stirling's series.
    const R is_low = call<Less>(a, like(a, 0.5));
    const R pi = like(a, std::numbers::pi);
    R x = call<Where>(is_low, like(a, 1) - a, a);
    R sum = call<Where>(is_low, -pi / call<Tan>(pi * a), like(a, 0));
    for (int i = 0; i < 16; ++i, x = x + like(a, 1)) sum = sum - like(a, 1) / x;
    R series = like(a, 0);
    for (const double each : {1.0 / 132, -1.0 / 240, 1.0 / 252, -1.0 / 120, 1.0 / 12})
      series = (series + like(a, each)) / (x * x);
    return value * (sum + call<Log>(x) - like(a, 0.5) / x - series) * da;
  }
};

struct Sinh {
  static constexpr Traits traits{.help = "The hyperbolic sine", .symmetry = odd};
  ON_NUMBERS real(R a) { return math::sinh(a); }
  ON_ANY complex(Pair<R> z) {
    return Pair<R>{call<Sinh>(z.re) * call<Cos>(z.im), call<Cosh>(z.re) * call<Sin>(z.im)};
  }
  ON_ANY slope(R /*value*/, R a, R da) { return call<Cosh>(a) * da; }
};

struct Cosh {
  static constexpr Traits traits{.help = "The hyperbolic cosine", .symmetry = even};
  ON_NUMBERS real(R a) { return math::cosh(a); }
  ON_ANY complex(Pair<R> z) {
    return Pair<R>{call<Cosh>(z.re) * call<Cos>(z.im), call<Sinh>(z.re) * call<Sin>(z.im)};
  }
  ON_ANY slope(R /*value*/, R a, R da) { return call<Sinh>(a) * da; }
};

struct Tanh {
  static constexpr Traits traits{.help = "The hyperbolic tangent", .symmetry = odd};
  ON_NUMBERS real(R a) { return math::tanh(a); }
  ON_ANY complex(Pair<R> z) {
    // Divided through by cosh(re)^2, which may overflow harmlessly.
    const R sech = like(z.re, 1) / call<Cosh>(z.re);
    const R t = call<Tanh>(z.re);
    const R c = call<Cos>(z.im) * sech;
    return Pair<R>{t, call<Sin>(z.im) * sech * c} / (c * c + t * t);
  }
  ON_ANY slope(R value, R a, R da) { return (like(a, 1) - value * value) * da; }
};

struct Asinh {
  static constexpr Traits traits{.help = "The inverse hyperbolic sine", .symmetry = odd};
  ON_NUMBERS real(R a) { return std::asinh(a); }
  ON_ANY slope(R value, R a, R da) { return like(a, 1) / call<Cosh>(value) * da; }
};

struct Acosh {
  static constexpr Traits traits{.help = "The inverse hyperbolic cosine", .lowest = 1};
  ON_NUMBERS real(R a) { return std::acosh(a); }
  ON_ANY slope(R value, R a, R da) { return like(a, 1) / call<Sinh>(value) * da; }
};

struct Atanh {
  static constexpr Traits traits{
      .help = "The inverse hyperbolic tangent", .symmetry = odd, .lowest = -1, .highest = 1};
  ON_NUMBERS real(R a) { return std::atanh(a); }
  ON_ANY slope(R /*value*/, R a, R da) { return like(a, 1) / (like(a, 1) - a * a) * da; }
};

// Angles. A loop that finds all its angles within series_reach calls `near`, and is vectorised.

template <int Quarters>
struct Sine {
  template <class R>
  static R near(R a) {
    return MESHWAVE_SERIES_ELSE(static_cast<R>(series_sine<Quarters>(a)), real(a));
  }
  ON_NUMBERS real(R a) {
#ifdef __CUDA_ARCH__
    return Quarters == 0 ? phasor(a).im : phasor(a).re;
#else
    MESHWAVE_SERIES_ELSE(if (math::abs(a) < series_reach) return near(a), );
    return Quarters == 0 ? math::sin(a) : math::cos(a);
#endif
  }
};

struct Sin : Sine<0> {
  static constexpr Traits traits{.help = "The sine", .symmetry = odd};
  ON_ANY complex(Pair<R> z) { return -times_i(call<Sinh>(times_i(z))); }
  ON_ANY slope(R /*value*/, R a, R da) { return call<Cos>(a) * da; }
};

struct Cos : Sine<1> {
  static constexpr Traits traits{.help = "The cosine", .symmetry = even};
  ON_ANY complex(Pair<R> z) { return call<Cosh>(times_i(z)); }
  ON_ANY slope(R /*value*/, R a, R da) { return -call<Sin>(a) * da; }
};

struct Tan {
  static constexpr Traits traits{.help = "The tangent", .symmetry = odd};
  ON_NUMBERS real(R a) {
#ifdef __CUDA_ARCH__
    const Complex<R> z = phasor(a);
    return z.im / z.re;
#else
    return math::tan(a);
#endif
  }
  ON_ANY complex(Pair<R> z) { return -times_i(call<Tanh>(times_i(z))); }
  ON_ANY slope(R value, R a, R da) { return (like(a, 1) + value * value) * da; }
};

/// Kahan's way to the inverse sine and cosine, which is right on both sides of their cuts.
template <class R>
struct ArcRoots {
  Pair<R> below;  ///< sqrt(1 - z)
  Pair<R> above;  ///< sqrt(1 + z)

  MESHWAVE_HOST_DEVICE explicit ArcRoots(Pair<R> z)
      : below(call<Sqrt>(Pair<R>{like(z.re, 1) - z.re, opposite(z.im)})),
        above(call<Sqrt>(like(z.re, 1) + z)) {}

  /// The imaginary part of the inverse sine.
  MESHWAVE_HOST_DEVICE R height() const {
    const R sinh = below.re * above.im - below.im * above.re;
    return call<Sign>(sinh) * call<Log>(call<Abs>(sinh) + call<Hypot>(sinh, like(sinh, 1)));
  }
};

struct Asin {
  static constexpr Traits traits{
      .help = "The inverse sine", .symmetry = odd, .lowest = -1, .highest = 1};
  ON_NUMBERS real(R a) { return math::asin(a); }
  ON_ANY complex(Pair<R> z) {
    const ArcRoots<R> roots(z);
    return Pair<R>{call<Atan2>(z.re, (roots.below * roots.above).re), roots.height()};
  }
  ON_ANY slope(R /*value*/, R a, R da) { return like(a, 1) / call<Sqrt>(like(a, 1) - a * a) * da; }
};

struct Acos {
  static constexpr Traits traits{.help = "The inverse cosine", .lowest = -1, .highest = 1};
  ON_NUMBERS real(R a) { return math::acos(a); }
  ON_ANY complex(Pair<R> z) {
    const ArcRoots<R> roots(z);
    return Pair<R>{like(z.re, 2) * call<Atan2>(roots.below.re, roots.above.re), -roots.height()};
  }
  ON_ANY slope(R value, R a, R da) { return -Asin::slope(value, a, da); }
};

struct Atan {
  static constexpr Traits traits{.help = "The inverse tangent", .symmetry = odd};
  ON_NUMBERS real(R a) { return math::atan(a); }
  ON_ANY complex(Pair<R> z) {
    const R one = like(z.re, 1);
    return like(one, 0.5) * times_i(call<Log>(Pair<R>{one + z.im, opposite(z.re)}) -
                                    call<Log>(Pair<R>{one - z.im, z.re}));
  }
  ON_ANY slope(R /*value*/, R a, R da) { return like(a, 1) / (like(a, 1) + a * a) * da; }
};

struct Atan2 {
  static constexpr Traits traits{.help = "The angle of the point (x, y)",
                                 .arity = 2,
                                 .arguments = "y, x",
                                 .continuity = Continuity::kinked};
  ON_NUMBERS real(R y, R x) { return math::atan2(y, x); }
  ON_ANY slope(R /*value*/, R y, R dy, R x, R dx) {
    return guarded_quotient(x * dy - y * dx, y * y + x * x);
  }
};

// The parts of complex values

struct RealPart {
  static constexpr Traits traits{.help = "The real part", .cost = Cost::least};
  ON_ANY real(R a) { return a; }
  ON_ANY complex(Pair<R> z) { return z.re; }
};

struct ImaginaryPart {
  static constexpr Traits traits{.help = "The imaginary part", .cost = Cost::least};
  ON_ANY real(R a) { return like(a, 0); }
  ON_ANY complex(Pair<R> z) { return z.im; }
};

struct Conjugate {
  static constexpr Traits traits{.help = "The complex conjugate", .cost = Cost::least};
  ON_ANY real(R a) { return a; }
  ON_ANY complex(Pair<R> z) { return Pair<R>{z.re, opposite(z.im)}; }
};

struct Argument {
  static constexpr Traits traits{.help = "The phase, from -pi to pi"};
  ON_ANY real(R a) { return call<Atan2>(like(a, 0), a); }
  ON_ANY complex(Pair<R> z) { return call<Atan2>(z.im, z.re); }
};

struct SquaredModulus {
  static constexpr Traits traits{.help = "The square of the modulus, which costs far less than it",
                                 .cost = Cost::low};
  ON_ANY real(R a) { return a * a; }
  ON_ANY complex(Pair<R> z) { return z.re * z.re + z.im * z.im; }
};

#undef ON_NUMBERS
#undef ON_ANY
#undef ON_TWO

}  // namespace fused
}  // namespace meshwave::detail
