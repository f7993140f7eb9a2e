// The one interpreter of bytecode on a GPU, for statements and formulas alike.

#pragma once

#include <meshwave/fields/pointwise/bytecode.hpp>

namespace meshwave::detail {

/// The lanes of a register that a GPU moves with one instruction.
template <class Real, int Lanes>
struct alignas((Lanes > 1 ? 2 : 1) * sizeof(Real)) LaneGroup {
  static constexpr int size = Lanes > 1 ? 2 : 1;
  Real of[size];
};

/// One thread's run of a program on `Lanes` values, which share the cost of decoding, and whose
/// waits for memory overlap. With over two, only the operations of least cost are compiled.
///
/// Registers that a program picks by number cannot be the hardware's, so they are in shared memory,
/// which unlike a stack stays on the chip. A thread's groups of lanes lie `stride` apart there.
///
/// The Memory gives the program and its scalars, and does every instruction but `compute`.
template <class Real, int Lanes, class Memory>
class ThreadMachine {
 public:
  using Group = LaneGroup<Real, Lanes>;
  static constexpr int groups = Lanes / Group::size;

  struct Values {
    Group in_groups[groups];
    MESHWAVE_HOST_DEVICE Real& operator[](int lane) {
      return in_groups[lane / Group::size].of[lane % Group::size];
    }
  };

  /// One of at most two lanes.
  struct Lane {
    const ThreadMachine& all;
    int lane;

    MESHWAVE_HOST_DEVICE Real at(int operand,
                                 bool may_be_scalar = Memory::has_scalars_anywhere) const {
      return may_be_scalar && operand < 0 ? all.memory_.scalar(~operand)
                                          : all.group(operand, 0).of[lane];
    }
    MESHWAVE_HOST_DEVICE Real b() const { return at(all.i_.b, true); }
    MESHWAVE_HOST_DEVICE void set(Real value) const {
      all.group(all.i_.result, 0).of[lane] = value;
    }

    template <class F>
    MESHWAVE_HOST_DEVICE void compute() const {
      constexpr int count = F::traits.arity;
      set(value_of<F, Real>(count > 1 ? at(all.i_.a) : b(), b(), count > 2 ? at(all.i_.c) : 0, 0));
    }
  };

  MESHWAVE_HOST_DEVICE ThreadMachine(const Memory& memory, Group* file, int stride)
      : memory_(memory), file_(file), stride_(stride) {}

  MESHWAVE_HOST_DEVICE void run() {
    const int length = memory_.length();
    for (int at = 0; at < length; ++at) {
      i_ = memory_.fetch(at);
      if (i_.code != Code::compute) {
        memory_.access(i_, *this);
      } else if (!dispatch<Cost::least, Cost::least>(i_.op, *this)) {
        // Two lanes of pow at once would take a quarter more registers.
        if constexpr (Lanes <= 2)
          each_lane([&](const Lane& one) { dispatch<Cost::low>(i_.op, one); });
      }
    }
  }

  template <class F>
  MESHWAVE_HOST_DEVICE void compute() const {
    constexpr int count = F::traits.arity;
    Values second = b();
    Values first = count > 1 ? get(i_.a) : second;
    Values third = count > 2 ? get(i_.c) : second;
    Values fourth = second;
    if constexpr (count > 3 && requires { i_.d; }) fourth = get(i_.d);
    load([&](int lane) {
      return value_of<F>(first[lane], second[lane], third[lane], fourth[lane]);
    });
  }

  /// Sets the result to `source(lane)`. No lane is written until all are read, or each load would
  /// have to wait for the one before.
  template <class Source>
  MESHWAVE_HOST_DEVICE void load(const Source& source) const {
    Values result;
    for (int lane = 0; lane < Lanes; ++lane) result[lane] = source(lane);
    for (int k = 0; k < groups; ++k) group(i_.result, k) = result.in_groups[k];
  }

  template <class Work>
  MESHWAVE_HOST_DEVICE void each_lane(const Work& work) const {
    MESHWAVE_KEEP_DEVICE_LOOP
    for (int lane = 0; lane < Lanes; ++lane) work(Lane{*this, lane});
  }

  MESHWAVE_HOST_DEVICE Values b() const { return get(i_.b, true); }

 private:
  MESHWAVE_HOST_DEVICE Group& group(int r, int k) const {
    const int place = (r * groups + k) * stride_;
    return file_[place];
  }

  MESHWAVE_HOST_DEVICE Values get(int operand,
                                  bool may_be_scalar = Memory::has_scalars_anywhere) const {
    Values values;
    if (may_be_scalar && operand < 0) {
      for (int lane = 0; lane < Lanes; ++lane) values[lane] = memory_.scalar(~operand);
    } else {
      for (int k = 0; k < groups; ++k) values.in_groups[k] = group(operand, k);
    }
    return values;
  }

  const Memory& memory_;
  Group* file_;
  int stride_;
  typename Memory::Step i_{};
};

}  // namespace meshwave::detail
