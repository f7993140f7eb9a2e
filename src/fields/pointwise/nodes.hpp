// The tree of a C++ expression, which is a type and holds no data.
//
// Its fields and its numbers are two flat lists, in the order of the leaves. `at<F, N>(machine)`
// evaluates a node whose own start at F and N.

#pragma once

#include <initializer_list>
#include <type_traits>

#include <meshwave/fields/pointwise/bytecode.hpp>
#include <meshwave/fields/pointwise/partial_reduction.hpp>

// Some work is for the host alone, but in functions that nvcc also takes for device code.
#ifdef __CUDA_ARCH__
#define MESHWAVE_ON_HOST_ELSE(host, device) device
#else
#define MESHWAVE_ON_HOST_ELSE(host, device) host
#endif

namespace meshwave::detail::fused {

template <class R>
concept StandIn = R::stands_in;

#define MESHWAVE_OPERATOR(symbol, Function)                        \
  template <StandIn R>                                             \
  MESHWAVE_HOST_DEVICE R operator symbol(const R& a, const R& b) { \
    return call<Function>(a, b);                                   \
  }
MESHWAVE_OPERATOR(+, Add)
MESHWAVE_OPERATOR(-, Subtract)
MESHWAVE_OPERATOR(*, Multiply)
MESHWAVE_OPERATOR(/, Divide)
#undef MESHWAVE_OPERATOR

template <StandIn R>
MESHWAVE_HOST_DEVICE R operator-(const R& a) {
  return call<Negate>(a);
}

struct MakeComplex {
  static constexpr FunctionTraits traits{.cost = Cost::least};

  template <class R>
  MESHWAVE_HOST_DEVICE static Pair<R> real(R re) {
    return as_pair(re);
  }
  template <class R>
  MESHWAVE_HOST_DEVICE static Pair<R> real(R re, R im) {
    return {re, im};
  }
  template <class R>
  MESHWAVE_HOST_DEVICE static Pair<R> complex(Pair<R> z) {
    return z;
  }
};

template <int Exponent>
struct WholePower {
  static_assert(Exponent != 0, "pow<0> is 1.");
  static constexpr FunctionTraits traits{.cost = Cost::low};

  template <class A>
  MESHWAVE_HOST_DEVICE static A real(A a) {
    if constexpr (Exponent < 0) {
      return like(as_pair(a).re, 1) / WholePower<-Exponent>::real(a);
    } else if constexpr (Exponent == 1) {
      return a;
    } else if constexpr (Exponent % 2 == 0) {
      return WholePower<Exponent / 2>::real(a * a);
    } else {
      return WholePower<Exponent - 1>::real(a) * a;
    }
  }
  template <class A>
  MESHWAVE_HOST_DEVICE static A complex(A z) {
    return real(z);
  }
};

/// What is in a tree.
struct Contents {
  int fields = 0;
  int numbers = 0;
  int outputs = 0;
  bool has_doubles = false;
  bool has_coordinates = false;
  bool has_random = false;
  bool has_complex = false;
  bool has_transcendentals = false;
  bool has_sines = false;

  constexpr Contents operator+(const Contents& other) const {
    return {fields + other.fields,
            numbers + other.numbers,
            outputs + other.outputs,
            has_doubles || other.has_doubles,
            has_coordinates || other.has_coordinates,
            has_random || other.has_random,
            has_complex || other.has_complex,
            has_transcendentals || other.has_transcendentals,
            has_sines || other.has_sines};
  }
};

template <class T>
struct Load {
  static constexpr Contents contents{.fields = 1,
                                     .has_doubles = std::is_same_v<RealOf<T>, double>,
                                     .has_complex = ScalarTraits<T>::components == 2};

  template <int F, int N, class Machine>
  MESHWAVE_HOST_DEVICE static auto at(const Machine& machine) {
    if constexpr (ScalarTraits<T>::components == 2) {
      return MakeComplex::real(machine.template load<T>(F, 0), machine.template load<T>(F, 1));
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

template <class Function>
constexpr Contents contents_of{
    .has_complex = std::is_same_v<Function, MakeComplex>,
    .has_transcendentals = Function::traits.cost >= Cost::series,
    .has_sines = std::is_same_v<Function, Sin> || std::is_same_v<Function, Cos>};

template <class Function, class... Arguments>
struct Apply;

template <class Function, class A>
struct Apply<Function, A> {
  static constexpr Contents contents = contents_of<Function> + A::contents;

  template <int F, int N, class Machine>
  MESHWAVE_HOST_DEVICE static auto at(const Machine& machine) {
    return call<Function>(A::template at<F, N>(machine));
  }
};

template <class Function, class A, class B>
struct Apply<Function, A, B> {
  static constexpr Contents contents = contents_of<Function> + A::contents + B::contents;

  template <int F, int N, class Machine>
  MESHWAVE_HOST_DEVICE static auto at(const Machine& machine) {
    return call<Function>(A::template at<F, N>(machine),
                          B::template at<F + A::contents.fields, N + A::contents.numbers>(machine));
  }
};

template <class Function, class A, class B, class C>
struct Apply<Function, A, B, C> {
  static constexpr Contents before_c = A::contents + B::contents;
  static constexpr Contents contents = contents_of<Function> + before_c + C::contents;

  template <int F, int N, class Machine>
  MESHWAVE_HOST_DEVICE static auto at(const Machine& machine) {
    return call<Function>(A::template at<F, N>(machine),
                          B::template at<F + A::contents.fields, N + A::contents.numbers>(machine),
                          C::template at<F + before_c.fields, N + before_c.numbers>(machine));
  }
};

/// The types of values that fields hold.
enum class Storage : std::uint8_t { real32, real64, complex32, complex64 };

template <class T>
constexpr auto storage_of = static_cast<Storage>(2 * (ScalarTraits<T>::components - 1) +
                                                 (std::is_same_v<RealOf<T>, double> ? 1 : 0));

class Tracer;

/// Stands in for a real number. Arithmetic on it is written down, so an expression that is
/// evaluated once on these becomes a program, by the very code that is inlined elsewhere.
struct Traced {
  static constexpr bool stands_in = true;
  Tracer* tracer = nullptr;
  /// As in a PendingInstruction.
  int operand = 0;

  MESHWAVE_HOST_DEVICE Traced like(double value) const;
};

Traced trace_literal(Tracer& tracer, double value);
Traced trace(Tracer& tracer, const Instruction& instruction, std::initializer_list<int> operands);

MESHWAVE_HOST_DEVICE inline Traced Traced::like([[maybe_unused]] double value) const {
  return MESHWAVE_ON_HOST_ELSE(trace_literal(*tracer, value), *this);
}

template <class F, class... More>
MESHWAVE_HOST_DEVICE Traced on_reals(F /*function*/, const Traced& a,
                                     [[maybe_unused]] const More&... more) {
  return MESHWAVE_ON_HOST_ELSE(trace(*a.tracer, {.op = op_of<F>}, {a.operand, more.operand...}), a);
}

/// The machine that writes a program down.
struct TracingMachine {
  Tracer* tracer;

  template <class T>
  MESHWAVE_HOST_DEVICE Traced load(int field, int part) const {
    return leaf(Code::load, field, static_cast<int>(storage_of<T>), part);
  }
  MESHWAVE_HOST_DEVICE Traced number(int which) const { return {tracer, ~which}; }
  MESHWAVE_HOST_DEVICE Traced coordinate(int axis) const {
    return leaf(Code::load_coordinate, axis);
  }
  MESHWAVE_HOST_DEVICE Traced random(int key, bool is_normal) const {
    return leaf(is_normal ? Code::random_normal : Code::random_uniform, key);
  }

 private:
  MESHWAVE_HOST_DEVICE Traced leaf(Code code, int a, int b = 0, int c = 0) const {
    [[maybe_unused]] const Instruction instruction{
        .code = code, .a = a, .b = b, .c = static_cast<std::uint16_t>(c)};
    return MESHWAVE_ON_HOST_ELSE(trace(*tracer, instruction, {}), Traced());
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
