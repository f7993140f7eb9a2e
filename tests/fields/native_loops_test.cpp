#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

#include <gtest/gtest.h>

#include <meshwave/fields/formula/native_loops.hpp>

namespace meshwave::detail {
namespace {

template <class Real>
class NativeLoop : public testing::Test {
 protected:
  using Streams = std::vector<std::vector<Real>>;

  void SetUp() override {
    if (!NativeLoops::suit(widest_simd()) ||
        NativeLoops(std::vector<NativeLoops::Body>(1), sizeof(Real)).size() == 0)
      GTEST_SKIP() << "This machine has no native loops.";
  }

  int load(int stream) { return add({{.code = Code::load, .a = stream}}); }
  int compute(Op op, const std::vector<int>& operands) { return add({{.op = op}, operands}); }
  void store(int stream, int value) { add({{.code = Code::store, .a = stream}, {value}}); }
  void sum(int stream, int value) { add({{.code = Code::reduce, .a = stream}, {value}}); }

  /// Runs the body so far, and begins another.
  void run(Streams& streams, std::int64_t count, const std::vector<Real>& scalars = {}) {
    std::vector<const Real*> pointers;
    for (const std::vector<Real>& stream : streams) pointers.push_back(stream.data());
    const NativeLoops loops({&body_, 1}, sizeof(Real));
    std::vector<NativeLoops::Scratch> scratch(loops.scratch_count());
    loops.run(0, pointers.data(), scalars.data(), count, scratch.data());
    body_.clear();
  }

  /// The operation of the first few streams, into stream 4.
  void run_one(Op op, Streams& streams, std::int64_t count) {
    std::vector<int> operands(arity(op));
    for (int i = 0; i < arity(op); ++i) operands[i] = load(i);
    store(4, compute(op, operands));
    run(streams, count);
  }

  static std::vector<Op> operations() {
    std::vector<Op> all;
    for (std::size_t i = 0; i < std::size(operation_traits); ++i) {
      if (NativeLoops::can_do(static_cast<Op>(i))) all.push_back(static_cast<Op>(i));
    }
    return all;
  }

 private:
  int add(const PendingInstruction& step) {
    body_.push_back(step);
    return static_cast<int>(body_.size()) - 1;
  }

  NativeLoops::Body body_;
};

using BothPrecisions = testing::Types<float, double>;
TYPED_TEST_SUITE(NativeLoop, BothPrecisions);

template <class Real>
struct FromTheTable {
  Real a, b, c, d;
  Real result = 0;

  template <class F>
  void compute() {
    result = value_of<F>(a, b, c, d);
  }
};

bool are_same(double a, double b) {
  return std::isnan(a) ? std::isnan(b) : a == b && std::signbit(a) == std::signbit(b);
}

TYPED_TEST(NativeLoop, DoesEachOperationAsTheTableDefinesItAndStopsAtTheCount) {
  constexpr int size = 20;
  constexpr TypeParam untouched = 0.5;
  for (const Op op : this->operations()) {
    for (const int count : {0, 1, 3, 8, 19}) {
      // Products and sums of small whole numbers are exact, whether they are fused or not.
      typename TestFixture::Streams s(5, std::vector(size, untouched));
      for (int i = 0; i < 4 * size; ++i) s[i / size][i % size] = (i * i % 23) - 11;
      std::ranges::replace(s[1], 0, 12);
      s[0][0] = 0;
      s[0][1] = s[1][2] = s[2][3] = NAN;
      this->run_one(op, s, count);
      for (int j = 0; j < size; ++j) {
        FromTheTable<TypeParam> table{s[0][j], s[1][j], s[2][j], s[3][j]};
        dispatch(op, table);
        const TypeParam expected = j < count ? table.result : untouched;
        ASSERT_TRUE(are_same(s[4][j], expected))
            << "operation " << static_cast<int>(op) << " gives " << s[4][j] << " for " << expected;
      }
    }
  }
}

TYPED_TEST(NativeLoop, RoundsTheLastFewValuesAsItDoesTheRest) {
  for (const Op op : this->operations()) {
    for (int trial = 1; trial < 20; ++trial) {
      typename TestFixture::Streams s;
      for (int i = 1; i <= 5; ++i) s.emplace_back(11, std::sin(trial * i));
      this->run_one(op, s, 11);
      for (const TypeParam each : s[4]) ASSERT_TRUE(are_same(each, s[4][0]));
    }
  }
}

TYPED_TEST(NativeLoop, SumsEachValueOnceAlongALongChainOfOperations) {
  constexpr int links = 30;
  for (const int count : {0, 3, 8, 45, 64}) {
    typename TestFixture::Streams s{std::vector<TypeParam>(64),
                                    std::vector<TypeParam>(NativeLoops::vector_size)};
    std::iota(s[0].begin(), s[0].end(), 1);
    int value = this->load(0);
    for (int i = 0; i < links; ++i) value = this->compute(Op::add, {value, ~0});
    this->sum(1, value);
    this->run(s, count, {1});
    EXPECT_EQ(std::reduce(s[1].begin(), s[1].end()), count * (count + 1) / 2 + links * count);
  }
}

TYPED_TEST(NativeLoop, KeepsMoreValuesAndPointersThanTheProcessorHasRegisters) {
  constexpr int count = 13;
  for (const int n : {3, 8, 9, 40}) {
    typename TestFixture::Streams s(2 * n, std::vector<TypeParam>(count));
    std::vector<TypeParam> scalars(n);
    std::vector<int> loads(n);
    std::vector<int> products(n);
    for (int i = 0; i < n; ++i) {
      for (int j = 0; j < count; ++j) s[i][j] = i + j;
      scalars[i] = i + 2;
      loads[i] = this->load(i);
      products[i] = this->compute(Op::multiply, {loads[i], ~i});
    }
    for (int i = 0; i < n; ++i)
      this->store(n + i, this->compute(Op::multiply_add, {loads[i], ~i, products[n - 1 - i]}));
    this->run(s, count, scalars);
    for (int i = 0; i < n; ++i) {
      for (int j = 0; j < count; ++j)
        ASSERT_EQ(s[n + i][j], (i + j) * (i + 2) + (n - 1 - i + j) * (n + 1 - i));
    }
  }
}

}  // namespace
}  // namespace meshwave::detail
