#pragma once

#include <type_traits>

#include <meshwave/fields/pointwise/functions.hpp>
#include <meshwave/fields/pointwise/partial_reduction.hpp>

// An expression's tree is a type, and holds no data. Its fields and its numbers are two flat lists,
// in the order of the leaves. `at<F, N>(machine)` evaluates a node whose own start at F and N.

namespace meshwave::detail::fused {

/// What is in a tree.
struct Contents {
  int fields = 0;
  int numbers = 0;
  int outputs = 0;
  bool has_doubles = false;
  bool has_coordinates = false;
  bool has_random = false;

  constexpr Contents operator+(const Contents& other) const {
    return {fields + other.fields,
            numbers + other.numbers,
            outputs + other.outputs,
            has_doubles || other.has_doubles,
            has_coordinates || other.has_coordinates,
            has_random || other.has_random};
  }
};

template <class T>
struct Load {
  static constexpr Contents contents{.fields = 1, .has_doubles = std::is_same_v<RealOf<T>, double>};

  template <int F, int N, class Machine>
  MESHWAVE_HOST_DEVICE static auto at(const Machine& machine) {
    if constexpr (ScalarTraits<T>::components == 2) {
      return MakeComplex::of(machine.template load<T>(F, 0), machine.template load<T>(F, 1));
    } else {
      return machine.template load<T>(F, 0);
    }
  }
};

struct Number {
  static constexpr Contents contents{.numbers = 1};

  template <int F, int N, class Machine>
  MESHWAVE_HOST_DEVICE static auto at(const Machine& machine) {
    return machine.number(N);
  }
};

template <int Axis>
struct Coordinate {
  static constexpr Contents contents{.has_coordinates = true};

  template <int F, int N, class Machine>
  MESHWAVE_HOST_DEVICE static auto at(const Machine& machine) {
    return machine.coordinate(Axis);
  }
};

/// Its numbers are the low and high halves of the seed, and the stream.
template <bool IsNormal>
struct Random {
  static constexpr Contents contents{.numbers = 3, .has_random = true};

  template <int F, int N, class Machine>
  MESHWAVE_HOST_DEVICE static auto at(const Machine& machine) {
    return machine.random(N, IsNormal);
  }
};

template <class Function, class... Arguments>
struct Apply;

template <class Function, class A>
struct Apply<Function, A> {
  static constexpr Contents contents = A::contents;

  template <int F, int N, class Machine>
  MESHWAVE_HOST_DEVICE static auto at(const Machine& machine) {
    return Function::of(A::template at<F, N>(machine));
  }
};

template <class Function, class A, class B>
struct Apply<Function, A, B> {
  static constexpr Contents contents = A::contents + B::contents;

  template <int F, int N, class Machine>
  MESHWAVE_HOST_DEVICE static auto at(const Machine& machine) {
    return Function::of(A::template at<F, N>(machine),
                        B::template at<F + A::contents.fields, N + A::contents.numbers>(machine));
  }
};

template <class Function, class A, class B, class C>
struct Apply<Function, A, B, C> {
  static constexpr Contents before_c = A::contents + B::contents;
  static constexpr Contents contents = before_c + C::contents;

  template <int F, int N, class Machine>
  MESHWAVE_HOST_DEVICE static auto at(const Machine& machine) {
    return Function::of(A::template at<F, N>(machine),
                        B::template at<F + A::contents.fields, N + A::contents.numbers>(machine),
                        C::template at<F + before_c.fields, N + before_c.numbers>(machine));
  }
};

/// The types of values that fields hold.
enum class Storage : std::uint8_t { real32, real64, complex32, complex64 };

template <class T>
constexpr auto storage_of = static_cast<Storage>(2 * (ScalarTraits<T>::components - 1) +
                                                 (std::is_same_v<RealOf<T>, double> ? 1 : 0));

/// The machine that writes a program down.
struct TracingMachine {
  Tracer* tracer;

  template <class T>
  MESHWAVE_HOST_DEVICE Traced load(int field, int part) const {
    return leaf(Code::load, field, part, static_cast<int>(storage_of<T>));
  }
  MESHWAVE_HOST_DEVICE Traced number(int which) const { return leaf(Code::number, which, 0, 0); }
  MESHWAVE_HOST_DEVICE Traced coordinate(int axis) const {
    return leaf(Code::coordinate, axis, 0, 0);
  }
  MESHWAVE_HOST_DEVICE Traced random(int key, bool is_normal) const {
    return leaf(Code::random, key, is_normal ? 1 : 0, 0);
  }

 private:
  MESHWAVE_HOST_DEVICE Traced leaf([[maybe_unused]] Code code, [[maybe_unused]] int a,
                                   [[maybe_unused]] int b, [[maybe_unused]] int c) const {
    return MESHWAVE_ON_HOST_ELSE(trace_leaf(*tracer, code, a, b, c), Traced());
  }
};

template <class Node>
constexpr bool is_complex = is_pair<decltype(Node::template at<0, 0>(TracingMachine{}))>;

// A statement is one Output or several. `emit<F, N, I>(machine, sink)` calls `sink(i, use, value)`
// for each of its real outputs, counting from I.

template <Use How, class Node>
struct Output {
  static constexpr Contents contents =
      Node::contents + Contents{.outputs = is_complex<Node> ? 2 : 1};

  static constexpr Use use(int /*output*/) { return How; }

  template <int F, int N, int I, class Machine, class Sink>
  MESHWAVE_HOST_DEVICE static void emit(const Machine& machine, const Sink& sink) {
    const auto value = Node::template at<F, N>(machine);
    if constexpr (is_complex<Node>) {
      static_assert(How == Use::store || How == Use::sum,
                    "Complex values have no order. Use real(), imag() or abs().");
      sink(I, How, value.re);
      sink(I + 1, How, value.im);
    } else {
      sink(I, How, value);
    }
  }
};

template <class First, class... Rest>
struct Outputs : First {};

template <class First, class Second, class... Rest>
struct Outputs<First, Second, Rest...> {
  using Others = Outputs<Second, Rest...>;
  static constexpr Contents first = First::contents;
  static constexpr Contents contents = first + Others::contents;

  static constexpr Use use(int output) {
    return output < first.outputs ? First::use(output) : Others::use(output - first.outputs);
  }

  template <int F, int N, int I, class Machine, class Sink>
  MESHWAVE_HOST_DEVICE static void emit(const Machine& machine, const Sink& sink) {
    First::template emit<F, N, I>(machine, sink);
    Others::template emit<F + first.fields, N + first.numbers, I + first.outputs>(machine, sink);
  }
};

/// An assignment to a Field<T>, which is the first in the list of fields.
template <class T, class Node>
struct Store {
  static constexpr int parts = ScalarTraits<T>::components;
  static_assert(parts == 2 || !is_complex<Node>,
                "A real field cannot take complex values. Use real(), imag() or abs().");
  using Target = T;
  using Value = Output<Use::store, std::conditional_t<parts == 2, Apply<MakeComplex, Node>, Node>>;
  static constexpr Contents contents = Load<T>::contents + Value::contents;

  template <int F, int N, int I, class Machine, class Sink>
  MESHWAVE_HOST_DEVICE static void emit(const Machine& machine, const Sink& sink) {
    Value::template emit<F + 1, N, I>(machine, sink);
  }
};

}  // namespace meshwave::detail::fused
