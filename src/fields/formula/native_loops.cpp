// Allots the registers of loops, and writes them as AVX2 code for x86-64.

#include <meshwave/fields/formula/native_loops.hpp>

#ifdef __x86_64__

#include <algorithm>
#include <bit>
#include <limits>
#include <optional>

#include <xbyak/xbyak.h>

#include <meshwave/fields/formula/vector_steps.hpp>

namespace meshwave::detail {

namespace {

using Xbyak::Ymm;

/// Writes an instruction in the precision of `is_double_`.
#define MESHWAVE_PACKED(name, ...) \
  (is_double_ ? code_.name##pd(__VA_ARGS__) : code_.name##ps(__VA_ARGS__))

/// What the loops of one function have in common.
struct LoopFrame {
  /// Its arguments, as the System V ABI passes them.
  static constexpr Xbyak::Reg64 pointers = Xbyak::util::rdi;
  static constexpr Xbyak::Reg64 scalars = Xbyak::util::rsi;
  static constexpr Xbyak::Reg64 bytes = Xbyak::util::rdx;
  static constexpr Xbyak::Reg64 scratch = Xbyak::util::rcx;
  /// In bytes.
  static constexpr Xbyak::Reg64 done = Xbyak::util::rbx;
  static constexpr Xbyak::Reg64 spare = Xbyak::util::rax;

  /// The indices of the pointers in r8 and on.
  std::vector<int> kept;
  /// Each sum has a vector register, from the first on.
  std::vector<Instruction> sums;

  explicit LoopFrame(const NativeLoops::Body& body) {
    // A load may have to wait for the addresses of all earlier stores, so those come first.
    for (const Code access : {Code::store, Code::load}) {
      for (const auto& [i, operands] : body) {
        if (i.code == access && kept.size() < 8 && std::ranges::count(kept, i.a) == 0)
          kept.push_back(i.a);
      }
    }
    for (const auto& [i, operands] : body) {
      if (i.code == Code::reduce) sums.push_back(i);
    }
  }

  static Xbyak::Reg64 keeper(std::ptrdiff_t place) {
    return Xbyak::Reg64(8 + static_cast<int>(place));
  }

  /// The register holds until the next call.
  Xbyak::Reg64 pointer(Xbyak::CodeGenerator& code, int index) const {
    const auto found = std::ranges::find(kept, index);
    if (found != kept.end()) return keeper(found - kept.begin());
    code.mov(spare, code.ptr[pointers + sizeof(void*) * index]);
    return spare;
  }
};

/// Writes a loop that takes `stride` bytes at a time, while so many are left. A single value fills
/// all lanes, so that the last few of a stream are rounded as the rest are.
class LoopWriter {
 public:
  LoopWriter(Xbyak::CodeGenerator& code, const LoopFrame& frame, const NativeLoops::Body& body,
             int stride, bool is_double)
      : code_(code),
        frame_(frame),
        steps_(vector_steps(body, std::max(stride / NativeLoops::vector_size, 1))),
        stride_(stride),
        is_double_(is_double),
        prefetches_(stride == NativeLoops::vector_size &&
                    std::ranges::count(steps_, Kind::stream, &VectorStep::kind) > followed_streams),
        values_(steps_.size()),
        held_(16 - frame.sums.size(), nothing) {
    for (int step = static_cast<int>(steps_.size()) - 1; step >= 0; --step) {
      for (const int operand : steps_[step].operands) values_[operand].uses.push_back(step);
    }
  }

  /// Returns the bytes of scratch that it needs.
  int write() && {
    Xbyak::Label top;
    Xbyak::Label end;
    const auto compare_with_count = [&] {
      code_.lea(LoopFrame::spare, code_.ptr[LoopFrame::done + stride_]);
      code_.cmp(LoopFrame::spare, LoopFrame::bytes);
    };
    compare_with_count();
    code_.ja(end, Xbyak::CodeGenerator::T_NEAR);
    for (step_ = 0; step_ < std::ssize(steps_); ++step_) find_home();
    code_.L(top);
    for (step_ = 0; step_ < std::ssize(steps_); ++step_) write_step();
    code_.add(LoopFrame::done, stride_);
    compare_with_count();
    code_.jbe(top, Xbyak::CodeGenerator::T_NEAR);
    code_.L(end);
    return scratch_bytes_;
  }

 private:
  using Kind = VectorStep::Kind;
  /// The processor's own prefetcher loses track of more.
  static constexpr int followed_streams = 32;
  static constexpr int nothing = -1;
  static constexpr int never = std::numeric_limits<int>::max();

  /// In a stream, or without a pointer in the scratch.
  struct Home {
    int pointer;
    int offset;
  };
  struct Value {
    /// The steps that have yet to use it. The next is last.
    std::vector<int> uses;
    std::optional<Home> home;
  };

  bool is_for_one() const { return stride_ < NativeLoops::vector_size; }

  // Memory

  Xbyak::Address address(Home home) {
    if (home.pointer == nothing) return code_.ptr[LoopFrame::scratch + home.offset];
    return code_.ptr[frame_.pointer(code_, home.pointer) + LoopFrame::done + home.offset];
  }
  Home home_of(int value) const { return values_[value].home.value_or(Home()); }
  bool fills_vector(Home home) const { return !is_for_one() || home.pointer == nothing; }

  void broadcast(const Ymm& to, const Xbyak::Address& from) {
    is_double_ ? code_.vbroadcastsd(to, from) : code_.vbroadcastss(to, from);
  }
  void store(Home to, const Ymm& from) {
    if (fills_vector(to)) return code_.vmovups(address(to), from);
    const Xbyak::Xmm first(from.getIdx());
    is_double_ ? code_.vmovsd(address(to), first) : code_.vmovss(address(to), first);
  }
  void put_in_scratch(int value, const Ymm& from) {
    store(values_[value].home.emplace(Home{nothing, scratch_bytes_}), from);
    scratch_bytes_ += NativeLoops::vector_size;
  }

  /// Before the loop. A number is spread over a vector, so that any instruction can read it.
  void find_home() {
    const VectorStep& step = steps_[step_];
    const Ymm any = register_at(0);
    if (step.kind == Kind::stream) {
      values_[step_].home = {step.index, step.offset};
    } else if (step.kind == Kind::scalar) {
      broadcast(any, code_.ptr[LoopFrame::scalars +
                               (is_double_ ? sizeof(double) : sizeof(float)) * step.index]);
      put_in_scratch(step_, any);
    } else if (step.kind == Kind::constant) {
      const Xbyak::Address place = address({nothing, scratch_bytes_});
      code_.mov(LoopFrame::spare,
                is_double_ ? std::bit_cast<std::uint64_t>(step.constant)
                           : std::bit_cast<std::uint32_t>(static_cast<float>(step.constant)));
      code_.mov(place, LoopFrame::spare);
      broadcast(any, place);
      put_in_scratch(step_, any);
    }
  }

  // Registers

  Ymm register_at(std::ptrdiff_t place) const {
    return Ymm(static_cast<int>(std::ssize(frame_.sums) + place));
  }
  std::ptrdiff_t place_of(int value) const {
    return std::ranges::find(held_, value) - held_.begin();
  }
  bool is_held(int value) const { return place_of(value) < std::ssize(held_); }
  bool frees_register(int value) const { return is_held(value) && values_[value].uses[0] == step_; }

  int next_use(int value) const {
    return value == nothing || values_[value].uses.empty() ? never : values_[value].uses.back();
  }
  int use_after_this(int value) const {
    const std::vector<int>& uses = values_[value].uses;
    const auto earlier = std::ranges::lower_bound(uses, step_, std::greater());
    return earlier == uses.begin() ? never : earlier[-1];
  }
  int& least_needed() {
    return *std::ranges::max_element(held_, {}, [&](int value) { return next_use(value); });
  }

  /// Gives a value the register that is needed latest, which an operand in hand never is.
  Ymm seat(int value) {
    int& holder = least_needed();
    const Ymm own = register_at(&holder - held_.data());
    if (next_use(holder) != never && !values_[holder].home) put_in_scratch(holder, own);
    holder = value;
    return own;
  }

  void copy(const Ymm& to, int value) {
    if (is_held(value)) return code_.vmovaps(to, register_at(place_of(value)));
    const Xbyak::Address from = address(home_of(value));
    fills_vector(home_of(value)) ? code_.vmovups(to, from) : broadcast(to, from);
  }

  Ymm fetch(int value) {
    if (is_held(value)) return register_at(place_of(value));
    const Ymm own = seat(nothing);
    copy(own, value);
    held_[own.getIdx() - frame_.sums.size()] = value;
    return own;
  }

  /// An instruction's last operand may stay in memory. Empty if it does.
  std::optional<Ymm> fetch_if_worthwhile(int value) {
    if (is_held(value) || !fills_vector(home_of(value)) ||
        use_after_this(value) < next_use(least_needed()))
      return fetch(value);
    return std::nullopt;
  }

  /// Of two that may change places, the first will have to be in a register.
  void put_in_order(int& a, int& b) const {
    if (!is_held(a) && (is_held(b) || use_after_this(b) < use_after_this(a))) std::swap(a, b);
  }

  void finish_with_operands() {
    for (const int operand : steps_[step_].operands) values_[operand].uses.pop_back();
  }

  // Instructions

  void write_step() {
    const VectorStep& step = steps_[step_];
    if (prefetches_ && step.kind == Kind::stream)
      code_.prefetcht0(address({step.index, step.offset + 128}));
    if (step.operands.empty()) return;
    if (step.operands.size() == 3) return write_fused(step);
    int a = step.operands.front();
    int b = step.operands.back();
    if (step.commutes()) put_in_order(a, b);
    const Ymm first = fetch(a);
    const std::optional<Ymm> second = fetch_if_worthwhile(b);
    finish_with_operands();
    if (step.kind == Kind::store) {
      store({step.index, step.offset}, first);
      if (!values_[a].home) values_[a].home = {step.index, step.offset};
    } else if (step.kind == Kind::sum) {
      add_to_sum(Ymm(step.index), first);
    } else {
      const Ymm result = seat(step_);
      second ? apply(step.kind, result, first, *second)
             : apply(step.kind, result, first, address(home_of(b)));
    }
  }

  void add_to_sum(const Ymm& sum, const Ymm& term) {
    if (!is_for_one()) return MESHWAVE_PACKED(vadd, sum, sum, term);
    const Ymm all_lanes = seat(nothing);
    MESHWAVE_PACKED(vadd, all_lanes, sum, term);
    MESHWAVE_PACKED(vblend, sum, sum, all_lanes, 1);
  }

  /// The result overwrites the term c, or the factor a if that saves a copy.
  void write_fused(const VectorStep& step) {
    int a = step.operands[0];
    int b = step.operands[1];
    int c = step.operands[2];
    if (frees_register(b)) std::swap(a, b);
    const bool overwrites_factor = frees_register(a) && !frees_register(c);
    if (overwrites_factor) {
      std::swap(a, c);
      std::swap(a, b);
    } else {
      put_in_order(a, b);
    }
    const Ymm first = fetch(a);
    const std::optional<Ymm> second = fetch_if_worthwhile(b);
    const bool is_in_place = frees_register(c);
    const Ymm result = is_in_place ? fetch(c) : seat(step_);
    is_in_place ? void(held_[place_of(c)] = step_) : copy(result, c);
    finish_with_operands();
    second ? fuse(step.kind, overwrites_factor, result, first, *second)
           : fuse(step.kind, overwrites_factor, result, first, address(home_of(b)));
  }

  void fuse(Kind kind, bool overwrites_factor, const Ymm& result, const Ymm& a,
            const Xbyak::Operand& b) {
#define MESHWAVE_FUSED(name)                                    \
  (overwrites_factor ? MESHWAVE_PACKED(name##213, result, a, b) \
                     : MESHWAVE_PACKED(name##231, result, a, b))
    kind == Kind::multiply_add        ? MESHWAVE_FUSED(vfmadd)
    : kind == Kind::multiply_subtract ? MESHWAVE_FUSED(vfmsub)
                                      : MESHWAVE_FUSED(vfnmadd);
#undef MESHWAVE_FUSED
  }

  void apply(Kind kind, const Ymm& result, const Ymm& a, const Xbyak::Operand& b) {
    constexpr int downwards_and_quietly = 9;
    switch (kind) {
      case Kind::copy: return result == a ? void() : code_.vmovaps(result, a);
      case Kind::square_root: return MESHWAVE_PACKED(vsqrt, result, a);
      case Kind::floor: return MESHWAVE_PACKED(vround, result, a, downwards_and_quietly);
      case Kind::add: return MESHWAVE_PACKED(vadd, result, a, b);
      case Kind::multiply: return MESHWAVE_PACKED(vmul, result, a, b);
      case Kind::equal: return MESHWAVE_PACKED(vcmpeq, result, a, b);
      case Kind::unequal: return MESHWAVE_PACKED(vcmpneq, result, a, b);
      case Kind::both: return code_.vandps(result, a, b);
      case Kind::either: return code_.vorps(result, a, b);
      case Kind::exclusive_or: return code_.vxorps(result, a, b);
      case Kind::subtract: return MESHWAVE_PACKED(vsub, result, a, b);
      case Kind::divide: return MESHWAVE_PACKED(vdiv, result, a, b);
      case Kind::less: return MESHWAVE_PACKED(vcmplt, result, a, b);
      case Kind::less_equal: return MESHWAVE_PACKED(vcmple, result, a, b);
      case Kind::second_only: return code_.vandnps(result, a, b);
      case Kind::lesser_or_second: return MESHWAVE_PACKED(vmin, result, a, b);
      case Kind::greater_or_second: return MESHWAVE_PACKED(vmax, result, a, b);
      default: return;
    }
  }

  Xbyak::CodeGenerator& code_;
  const LoopFrame& frame_;
  std::vector<VectorStep> steps_;
  int stride_;
  bool is_double_;
  bool prefetches_;
  int step_ = 0;
  /// By step.
  std::vector<Value> values_;
  /// The value in each register that no sum has.
  std::vector<int> held_;
  int scratch_bytes_ = 0;
};

#undef MESHWAVE_PACKED

/// How many vectors to take at once. The processor overlaps short chains of results by itself, but
/// waits on a long one, such as a polynomial's, unless there is other work beside it.
int ways_for(const NativeLoops::Body& body) {
  const std::vector<VectorStep> steps = vector_steps(body, 1);
  std::vector<int> chain(steps.size());
  for (std::size_t i = 0; i < steps.size(); ++i) {
    for (const int operand : steps[i].operands) chain[i] = std::max(chain[i], chain[operand] + 1);
  }
  const int longest = chain.empty() ? 0 : std::ranges::max(chain);
  return longest >= 20 && std::ssize(steps) < std::int64_t{5} * longest ? 4 : 1;
}

/// Returns the bytes of scratch that it needs.
int write_function(Xbyak::CodeGenerator& code, const NativeLoops::Body& body, int real_size) {
  const LoopFrame frame(body);
  const std::vector<Xbyak::Reg64> saved{LoopFrame::done, code.r12, code.r13, code.r14, code.r15};
  code.endbr64();
  for (const Xbyak::Reg64& each : saved) code.push(each);
  code.xor_(LoopFrame::done, LoopFrame::done);
  for (int i = 0; i < std::ssize(frame.kept); ++i)
    code.mov(LoopFrame::keeper(i), code.ptr[LoopFrame::pointers + sizeof(void*) * frame.kept[i]]);
  for (int i = 0; i < std::ssize(frame.sums); ++i) code.vxorps(Ymm(i), Ymm(i), Ymm(i));

  std::vector<int> strides{ways_for(body) * NativeLoops::vector_size, NativeLoops::vector_size,
                           real_size};
  if (strides[0] == strides[1]) strides.erase(strides.begin());
  int scratch_bytes = 0;
  for (const int stride : strides) {
    scratch_bytes =
        std::max(scratch_bytes, LoopWriter(code, frame, body, stride, real_size == 8).write());
  }

  for (int i = 0; const Instruction& sum : frame.sums)
    code.vmovups(code.ptr[frame.pointer(code, sum.a) + sum.b], Ymm(i++));
  for (std::size_t i = saved.size(); i-- > 0;) code.pop(saved[i]);
  code.vzeroupper();
  code.ret();
  return scratch_bytes;
}

}  // namespace

bool NativeLoops::suit(Simd simd) { return simd >= Simd::avx2; }

NativeLoops::NativeLoops(std::span<const Body> bodies, std::size_t real_size) {
  if (bodies.empty()) return;
  // Pages that grow are not executable until they are ready, and then they are not writable.
  const auto code = std::make_shared<Xbyak::CodeGenerator>(4096, Xbyak::AutoGrow);
  std::vector<std::size_t> starts;
  for (const Body& body : bodies) {
    starts.push_back(code->getSize());
    const std::size_t bytes = write_function(*code, body, static_cast<int>(real_size));
    scratch_count_ = std::max(scratch_count_, bytes / sizeof(Scratch) + 1);
  }
  try {
    code->readyRE();
  } catch (const Xbyak::Error& error) {
    if (error == Xbyak::ERR_CANT_PROTECT) return;
    throw;
  }
  code_ = code;
  for (const std::size_t start : starts)
    entries_.push_back(reinterpret_cast<Entry>(code->getCode<std::uint8_t*>() + start));
}

}  // namespace meshwave::detail

#else

namespace meshwave::detail {

bool NativeLoops::suit(Simd /*simd*/) { return false; }
NativeLoops::NativeLoops(std::span<const Body> /*bodies*/, std::size_t /*real_size*/) {}

}  // namespace meshwave::detail

#endif
