// The stages of a line's transform whose radix is a prime of any size.

#include <algorithm>
#include <bit>
#include <optional>
#include <utility>

#include <meshwave/fields/transform/lanes.hpp>
#include <meshwave/fields/transform/line_transform.hpp>
#include <meshwave/mesh/box.hpp>

// A small prime's butterfly is summed term by term. A large one's is Rader's convolution: if the
// powers of g give all residues but 0, then X(g^-m) = x(0) + the sum over q of x(g^q) w^(g^(q -
// m)).

namespace meshwave::detail {

template <class Real>
struct PrimeTables {
  Simd simd = Simd::baseline;
  /// Real and imaginary parts. For a sum, of w^(jk), with j and then k from 1 to half the prime.
  /// For a convolution, of the spectrum of w^(g^-m), normalised and in LineOrder.
  std::vector<Real> factors;
  /// The powers of g, from 0 to the prime less 1.
  std::vector<std::int64_t> powers;
  /// Of the prime less 1, or else at least twice as long, and filled up with zeros.
  std::optional<LineTransform<Real>> convolution;
};

namespace {

/// A sum works on this many pairs of frequencies at once, which fills sixteen registers.
constexpr std::int64_t pairs_at_once = 3;

struct ButterflyPlan {
  /// Roughly, in cycles for each cell.
  double cost;
  /// 0 for a sum.
  std::int64_t convolution_length = 0;
};

ButterflyPlan plan_butterfly(std::int64_t radix) {
  constexpr double pass = 3;
  if (radix <= largest_unrolled_radix) return {pass};
  ButterflyPlan best{pass + static_cast<double>(radix) / 2};
  const auto consider = [&](std::int64_t length) {
    const LineOrder order(length);
    double cost = pass;
    for (const std::int64_t inner : order.radices()) cost += 2 * plan_butterfly(inner).cost;
    cost = 2 * pass + cost * static_cast<double>(length) / static_cast<double>(radix);
    if (cost < best.cost) best = {cost, length};
  };
  consider(radix - 1);
  for (const std::int64_t odd : {1, 3, 5, 7, 9, 15, 21, 25}) {
    const auto least = static_cast<std::uint64_t>(ceil_div(2 * radix - 3, odd));
    consider(odd * static_cast<std::int64_t>(std::bit_ceil(least)));
  }
  return best;
}

/// The values of one butterfly.
template <class L>
struct Column {
  typename L::Real* re;
  typename L::Real* im;
  std::int64_t step;

  typename L::Complex load(std::int64_t k) const { return L::load(re + k * step, im + k * step); }
  void store(std::int64_t k, typename L::Complex z) const {
    L::store(re + k * step, im + k * step, z);
  }
};

/// Pairs value j with value radix - j, whose roots are conjugate, which halves the work.
template <class L, class Real>
void sum_terms(const LineStage<Real>& stage, Column<L> from, Column<L> to,
               LineContext<Real>& context) {
  using Complex = typename L::Complex;
  constexpr std::int64_t cell = 2 * L::count;
  const std::int64_t radix = stage.radix;
  const std::int64_t pairs = radix / 2;
  const Real* const roots = stage.prime->factors.data();
  Real* const terms = context.scratch;

  Complex total = from.load(0);
  L::store_cell(terms, total);
  for (std::int64_t j = 1; j <= pairs; ++j) {
    const Complex a = from.load(j);
    const Complex b = from.load(radix - j);
    L::store_cell(terms + (2 * j - 1) * cell, a + b);
    L::store_cell(terms + 2 * j * cell, a - b);
    total = total + (a + b);
  }
  to.store(0, total);

  Lookahead::Ticker ticker(context.lookahead);
  for (std::int64_t done = 0; done < pairs; done += pairs_at_once) {
    ticker.tick();
    // The last group may repeat a frequency.
    const std::int64_t first = std::min(done, pairs - pairs_at_once);
    Complex cosines[pairs_at_once];
    Complex sines[pairs_at_once]{};
    for (Complex& each : cosines) each = L::load_cell(terms);
    const Real* root = roots + 2 * first;
    for (std::int64_t j = 1; j <= pairs; ++j, root += 2 * pairs) {
      const Complex sum = L::load_cell(terms + (2 * j - 1) * cell);
      for (std::int64_t i = 0; i < pairs_at_once; ++i) cosines[i] = cosines[i] + sum * root[2 * i];
      const Complex difference = L::load_cell(terms + 2 * j * cell);
      for (std::int64_t i = 0; i < pairs_at_once; ++i)
        sines[i] = sines[i] + difference * root[2 * i + 1];
    }
#pragma GCC unroll 4
    for (std::int64_t i = 0; i < pairs_at_once; ++i) {
      to.store(first + i + 1, cosines[i].plus_i_times(sines[i]));
      to.store(radix - first - i - 1, cosines[i].minus_i_times(sines[i]));
    }
  }
}

template <class L, class Real>
void convolve(const LineStage<Real>& stage, Column<L> from, Column<L> to,
              LineContext<Real>& context) {
  using Complex = typename L::Complex;
  constexpr std::int64_t cell = 2 * L::count;
  const LineTransform<Real>& transform = *stage.prime->convolution;
  const std::int64_t* const powers = stage.prime->powers.data();
  const std::int64_t count = stage.radix - 1;
  const std::int64_t length = std::ssize(stage.prime->factors) / 2;
  Real* const line = context.scratch;
  context.scratch += length * cell;

  const Complex at_zero = from.load(0);
  for (std::int64_t q = 0; q < count; ++q) L::store_cell(line + q * cell, from.load(powers[q]));
  std::fill(line + count * cell, line + length * cell, 0);
  transform.forward_outer(line, context);
  const Real* factor = stage.prime->factors.data();
  const std::int64_t block_size = transform.block_length() * cell;
  for (Real* block = line; block != line + length * cell; block += block_size) {
    transform.forward_block({block}, context);
    if (block == line) to.store(0, at_zero + L::load_cell(line));
    for (Real* at = block; at != block + block_size; at += cell, factor += 2)
      L::store_cell(at, L::load_cell(at).times(factor[0], factor[1]));
    // Added to each result instead, x(0) would be rounded alike in all, and the errors would add
    // up.
    if (block == line) L::store_cell(line, at_zero + L::load_cell(line));
    transform.inverse_block({block}, context);
  }
  transform.inverse_outer(line, context);
  for (std::int64_t m = 0; m < count; ++m)
    to.store(powers[count - m], L::load_cell(line + m * cell));
  context.scratch = line;
}

/// One body serves both directions: with real and imaginary parts exchanged, a forward butterfly is
/// an inverse one.
template <class Real>
struct PrimeStage {
  template <Simd Set>
  static void run(const LineStage<Real>& stage, const Lines<Real>& lines, std::int64_t count,
                  LineContext<Real>& context, bool is_forward) {
    using L = Lanes<Real, Set>;
    const std::int64_t radix = stage.radix;
    const std::int64_t part = stage.part;
    const auto twiddle = [&](Column<L> column, std::int64_t j) {
      const Real* factor = stage.twiddles.data() + 2 * (radix - 1) * (j - 1);
      for (std::int64_t k = 1; k < radix; ++k, factor += 2)
        column.store(k, column.load(k).times(factor[0], factor[1]));
    };
    for (std::int64_t span = 0; span < count; span += radix * part) {
      for (std::int64_t j = 0; j < part; ++j) {
        Real* const first = lines.cells + (span + j) * 2 * L::count;
        Column<L> from{first, first + L::count, part * 2 * L::count};
        Column<L> to = from;
        if (part == 1 && lines.re != nullptr)
          to = {lines.re + span * L::count, lines.im + span * L::count, L::count};
        if (!is_forward) {
          std::swap(from, to);
          std::swap(from.re, from.im);
          std::swap(to.re, to.im);
        }
        if (j > 0 && !is_forward) twiddle(from, j);
        stage.prime->convolution ? convolve(stage, from, to, context)
                                 : sum_terms(stage, from, to, context);
        if (j > 0 && is_forward) twiddle(to, j);
      }
    }
  }

  template <bool IsForward>
  static void directed(const LineStage<Real>& stage, const Lines<Real>& lines, std::int64_t count,
                       LineContext<Real>& context) {
    SimdVersions<PrimeStage, const LineStage<Real>&, const Lines<Real>&, std::int64_t,
                 LineContext<Real>&, bool>::pick(stage.prime->simd)(stage, lines, count, context,
                                                                    IsForward);
  }
};

template <class Real>
std::vector<Real> roots_of_sum(std::int64_t prime) {
  std::vector<Real> roots;
  for (std::int64_t j = 1; 2 * j < prime; ++j) {
    for (std::int64_t k = 1; 2 * k < prime; ++k) {
      const std::complex<long double> root = root_of_unity(j * k % prime, prime);
      roots.push_back(static_cast<Real>(root.real()));
      roots.push_back(static_cast<Real>(root.imag()));
    }
  }
  return roots;
}

/// Those of the least number whose powers give all residues but 0.
std::vector<std::int64_t> powers_of_generator(std::int64_t prime) {
  std::vector<std::int64_t> powers;
  for (std::int64_t base = 2; std::ssize(powers) < prime; ++base) {
    powers = {1, base};
    while (powers.back() != 1) powers.push_back(powers.back() * base % prime);
  }
  return powers;
}

/// Worked out in double precision, in the first lane.
template <class Real>
std::vector<Real> spectrum_of_roots(const std::vector<std::int64_t>& powers, std::int64_t length) {
  constexpr std::int64_t lanes = Lanes<double, Simd::baseline>::count;
  const std::int64_t prime = std::ssize(powers);
  const LineTransform<double> transform(length, Simd::baseline);
  std::vector<double> cells(2 * lanes * length + transform.scratch_size());
  for (std::int64_t m = 0; m < prime - 1; ++m) {
    const std::complex<long double> root =
        root_of_unity(powers[prime - 1 - m], prime) / static_cast<long double>(length);
    // The same root serves the negative lag m + 1 - prime.
    for (const std::int64_t at : {m, m == 0 ? 0 : length + m + 1 - prime}) {
      cells[2 * lanes * at] = static_cast<double>(root.real());
      cells[2 * lanes * at + lanes] = static_cast<double>(root.imag());
    }
  }
  LineContext<double> context{cells.data() + 2 * lanes * length};
  transform.forward(cells.data(), context);
  std::vector<Real> spectrum(2 * length);
  for (std::int64_t i = 0; i < 2 * length; ++i) spectrum[i] = static_cast<Real>(cells[i * lanes]);
  return spectrum;
}

}  // namespace

template <class Real>
LineStage<Real> make_prime_stage(std::int64_t radix, std::int64_t part, Simd simd) {
  const auto cell = static_cast<std::int64_t>(2 * vector_bytes(simd) / sizeof(Real));
  const auto tables = std::make_shared<PrimeTables<Real>>();
  tables->simd = simd;
  LineStage<Real> stage{radix, part, PrimeStage<Real>::template directed<true>,
                        PrimeStage<Real>::template directed<false>};
  stage.prime = tables;
  if (const std::int64_t length = plan_butterfly(radix).convolution_length; length > 0) {
    tables->powers = powers_of_generator(radix);
    tables->factors = spectrum_of_roots<Real>(tables->powers, length);
    const LineTransform<Real>& convolution = tables->convolution.emplace(length, simd);
    stage.ticks = 2 * convolution.ticks();
    stage.scratch_size = length * cell + convolution.scratch_size();
  } else {
    tables->factors = roots_of_sum<Real>(radix);
    stage.ticks = ceil_div(radix / 2, pairs_at_once);
    stage.scratch_size = radix * cell;
  }
  return stage;
}

template LineStage<float> make_prime_stage(std::int64_t, std::int64_t, Simd);
template LineStage<double> make_prime_stage(std::int64_t, std::int64_t, Simd);

}  // namespace meshwave::detail
