#include <algorithm>
#include <cmath>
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

  /// Runs the body so far, and begins another.
  void run(Streams& streams, std::int64_t count, const std::vector<Real>& scalars = {}) {
    std::vector<const Real*> pointers;
    for (const std::vector<Real>& stream : streams) pointers.push_back(stream.data());
    NativeLoops({&body_, 1}, sizeof(Real)).run(0, pointers.data(), scalars.data(), count);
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
      this->run_one(op, s, count);
      for (int j = 0; j < size; ++j) {
        FromTheTable<TypeParam> table{s[0][j], s[1][j], s[2][j], s[3][j]};
        dispatch<Cost::least, Cost::low>(op, table);
        const TypeParam expected = j < count ? table.result : untouched;
        ASSERT_EQ(s[4][j], expected) << "operation " << static_cast<int>(op);
        ASSERT_EQ(std::signbit(s[4][j]), std::signbit(expected));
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
      ASSERT_EQ(std::ranges::count(s[4], s[4][0]), 11);
    }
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
