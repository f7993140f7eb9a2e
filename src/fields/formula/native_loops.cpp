// Writes loops as AVX2 code for x86-64, and makes it executable.

#include <algorithm>
#include <array>
#include <cstring>
#include <initializer_list>
#include <iterator>
#include <limits>
#include <map>
#include <optional>
#include <utility>

#include <sys/mman.h>

#include <meshwave/fields/formula/native_loops.hpp>

namespace meshwave::detail {
namespace {

/// The few instructions that loops are made of. Vector registers go by their numbers.
class X86Code {
 public:
  /// The last byte of each opcode. The fused ones take their third operand from the result.
  enum Operation : std::uint8_t {
    exclusive_or = 0x57,
    add = 0x58,
    multiply = 0x59,
    subtract = 0x5c,
    divide = 0x5e,
    multiply_add = 0xb8,
    multiply_subtract = 0xba,
    negated_multiply_add = 0xbc,
  };
  /// General registers. A loop's arguments come in rdi, rsi, rdx and rcx, and rbx counts its bytes.
  enum General : std::uint8_t { rax = 0, rcx = 1, rbx = 3, rsi = 6, r8 = 8 };
  /// Without an offset, rbx is added.
  struct Address {
    int base;
    std::optional<int> offset{};
  };
  /// From r8 on.
  static constexpr std::size_t most_pointers = 8;

  explicit X86Code(std::size_t real_size) : real_size_(static_cast<int>(real_size)) {}

  const std::vector<std::uint8_t>& bytes() const { return bytes_; }
  int real_size() const { return real_size_; }

  /// Begins a function, in which the register `signs` has the sign bit of each lane set.
  void enter(int signs) {
    put({0xf3, 0x0f, 0x1e, 0xfa, 0x53, 0x31, 0xdb});             // endbr64; push rbx; xor ebx, ebx
    for (const int r : {4, 5, 6, 7}) put({0x41, 0x50 + r});      // push r12 to r15
    on_registers({0x76}, signs, signs, signs);                   // vpcmpeqd
    on_registers({is_double() ? 0x73 : 0x72}, 6, signs, signs);  // vpsllq or vpslld
    put({8 * real_size_ - 1});
  }
  void leave() {
    for (const int r : {7, 6, 5, 4}) put({0x41, 0x58 + r});  // pop r15 to r12
    put({0x5b, 0xc5, 0xf8, 0x77, 0xc3});                     // pop rbx; vzeroupper; ret
  }

  /// Repeats what `body` writes, while the count in rdx leaves `step` bytes to do.
  void repeat(int step, const auto& body) {
    const int top = here();
    put({0x48, 0x8d, 0x43, step, 0x48, 0x39, 0xd0});  // lea rax, [rbx + step]; cmp rax, rdx
    put({0x0f, 0x87, 0, 0, 0, 0});                    // ja
    const int start = here();
    body();
    put({0x48, 0x83, 0xc3, step, 0xe9});  // add rbx, step; jmp
    put_word(top - (here() + 4));
    const std::int32_t length = here() - start;
    std::memcpy(&bytes_[start - 4], &length, 4);
  }

  /// Keeps pointers to the first few of these streams, in place of those that it had.
  void point_at(std::span<const int> streams) {
    pointers_.clear();
    for (const int index : streams.first(std::min(streams.size(), most_pointers))) {
      load_pointer(r8 + static_cast<int>(pointers_.size()), index);
      pointers_.push_back(index);
    }
  }
  /// Of the values in hand. It holds until the next call.
  Address stream(int index) {
    const auto kept = std::ranges::find(pointers_, index);
    if (kept != pointers_.end()) return {r8 + static_cast<int>(kept - pointers_.begin())};
    load_pointer(rax, index);
    return {rax};
  }
  Address scalar(int index) const { return {rsi, real_size_ * index}; }
  static Address spill(int index) { return {rcx, 32 * index}; }

  void load(int to, Address from) { on_memory({0x10}, to, from); }
  void store(Address to, int from) { on_memory({0x11}, from, to); }
  void broadcast(int to, Address from) { on_memory({is_double() ? 0x19 : 0x18, 2}, to, from); }
  void store_one(Address to, int from) {
    on_memory({.byte = 0x11, .prefix = is_double() ? 3 : 2, .is_long = false}, from, to);
  }
  void move(int to, int from) { on_registers({0x28}, to, 0, from); }
  void apply(Operation operation, int result, int a, int b) {
    on_registers(operation >= multiply_add
                     ? Opcode{.byte = operation, .map = 2, .is_wide = is_double()}
                     : Opcode{.byte = operation, .prefix = is_double() ? 1 : 0},
                 result, a, b);
  }

 private:
  /// With the fields mmmmm, pp, W and L of its VEX prefix.
  struct Opcode {
    int byte;
    int map = 1;
    int prefix = 1;
    bool is_wide = false;
    bool is_long = true;
  };

  bool is_double() const { return real_size_ == 8; }
  int here() const { return static_cast<int>(bytes_.size()); }
  void put(std::initializer_list<int> more) {
    for (const int byte : more) bytes_.push_back(static_cast<std::uint8_t>(byte));
  }
  void put_word(int word) { put({word, word >> 8, word >> 16, word >> 24}); }

  void load_pointer(int to, int stream) {
    put({0x48 | (to & 8) >> 1, 0x8b, 0x87 | (to & 7) << 3});  // mov, from rdi and an offset
    put_word(8 * stream);
  }

  void put_vex(Opcode opcode, int first, int second, int third, int index = 0) {
    put({0xc4, (~first & 8) << 4 | (~index & 8) << 3 | (~third & 8) << 2 | opcode.map,
         (opcode.is_wide ? 0x80 : 0) | (~second & 15) << 3 | (opcode.is_long ? 4 : 0) |
             opcode.prefix,
         opcode.byte});
  }
  void on_registers(Opcode opcode, int first, int second, int third) {
    put_vex(opcode, first, second, third);
    put({0xc0 | (first & 7) << 3 | (third & 7)});
  }
  void on_memory(Opcode opcode, int vector, Address address) {
    put_vex(opcode, vector, 0, 0, address.base);
    if (!address.offset) return put({(vector & 7) << 3 | 4, (address.base & 7) << 3 | rbx});
    put({0x80 | (vector & 7) << 3 | address.base});
    put_word(*address.offset);
  }

  int real_size_;
  std::vector<std::uint8_t> bytes_;
  std::vector<int> pointers_;
};

/// The last two vector registers hold no value of a body.
constexpr int registers_for_values = 14;
constexpr int register_of_signs = 14;
constexpr int spare_register = 15;

/// Writes `op` as the table of functions defines it, with the first product of a sum fused. False
/// if it is not among those that loops do. The `result` is none of the operands.
bool write_operation(X86Code& code, Op op, int result, std::array<int, 4> operands) {
  const auto [a, b, c, d] = operands;
  const auto write = [&](X86Code::Operation operation, int first, int second) {
    code.apply(operation, result, first, second);
    return true;
  };
  const auto take = [&](int operand) {
    code.move(result, operand);
    return true;
  };
  using enum X86Code::Operation;
  switch (op) {
    case Op::copy: return take(a);
    case Op::negate: return write(exclusive_or, a, register_of_signs);
    case Op::add: return write(add, a, b);
    case Op::subtract: return write(subtract, a, b);
    case Op::multiply: return write(multiply, a, b);
    case Op::divide: return write(divide, a, b);
    case Op::negated_multiply:
      return write(multiply, a, b) && write(exclusive_or, result, register_of_signs);
    case Op::multiply_add: return take(c) && write(multiply_add, a, b);
    case Op::multiply_subtract: return take(c) && write(multiply_subtract, a, b);
    case Op::negated_multiply_add: return take(c) && write(negated_multiply_add, a, b);
    case Op::multiply_twice: return write(multiply, a, b) && write(multiply, result, c);
    case Op::sum_of_products: return write(multiply, c, d) && write(multiply_add, a, b);
    case Op::difference_of_products: return write(multiply, c, d) && write(multiply_subtract, a, b);
    case Op::squared_distance:
      code.apply(subtract, spare_register, a, b);
      return write(subtract, c, d) && write(multiply, result, result) &&
             write(multiply_add, spare_register, spare_register);
    default: return false;
  }
}

/// Writes a loop over vectors of values, or over single ones. Those fill all lanes, so that the
/// last few of a stream are rounded as the rest are.
class LoopWriter {
 public:
  LoopWriter(X86Code& code, const NativeLoops::Body& body, bool is_for_one)
      : code_(code), body_(body), is_for_one_(is_for_one) {
    for (int step = static_cast<int>(body.size()) - 1; step >= 0; --step) {
      for (const int operand : body[step].operands) uses_left_[operand].push_back(step);
    }
  }

  void write() && {
    // A load may have to wait for the addresses of all earlier stores. So those come first for the
    // pointers, and if they are too many, take them in batches.
    const std::vector<int> stores = streams_of(Code::store);
    const bool has_batches = stores.size() > X86Code::most_pointers;
    std::vector<int> kept = stores;
    std::ranges::copy(streams_of(Code::load), std::back_inserter(kept));
    code_.point_at(has_batches ? std::vector<int>() : kept);
    code_.repeat(is_for_one_ ? code_.real_size() : int{vector_bytes(Simd::avx2)}, [&] {
      std::size_t stored = 0;
      for (int step = 0; step < std::ssize(body_); ++step) {
        if (has_batches && body_[step].instruction.code == Code::store) {
          if (stored % X86Code::most_pointers == 0)
            code_.point_at(std::span(stores).subspan(stored));
          ++stored;
        }
        write_step(step);
      }
    });
  }

 private:
  static constexpr int never = std::numeric_limits<int>::max();

  std::vector<int> streams_of(Code access) const {
    std::vector<int> streams;
    for (const PendingInstruction& step : body_) {
      if (step.instruction.code == access) streams.push_back(step.instruction.a);
    }
    return streams;
  }

  void write_step(int step) {
    const auto& [instruction, operands] = body_[step];
    std::array<int, 4> registers{};
    for (std::size_t i = 0; i < operands.size(); ++i) registers.at(i) = fetch(operands[i]);
    if (instruction.code == Code::compute) {
      write_operation(code_, instruction.op, seat(step), registers);
    } else if (instruction.code == Code::store) {
      const X86Code::Address to = code_.stream(instruction.a);
      is_for_one_ ? code_.store_one(to, registers[0]) : code_.store(to, registers[0]);
    }
    for (const int operand : operands) uses_left_[operand].pop_back();
  }

  int next_use(std::optional<int> value) const {
    return value && !uses_left_.at(*value).empty() ? uses_left_.at(*value).back() : never;
  }

  /// Gives a value the register that is needed latest, which the operands in hand never are.
  int seat(int value) {
    const auto place = std::ranges::max_element(
        held_, {}, [&](std::optional<int> other) { return next_use(other); });
    const auto own = static_cast<int>(place - held_.begin());
    const int old = std::exchange(*place, value).value_or(-1);
    if (old >= 0 && body_[old].instruction.code == Code::compute && next_use(old) != never) {
      const auto [entry, is_new] = spills_.try_emplace(old, spills_.size());
      if (is_new) code_.store(X86Code::spill(entry->second), own);
    }
    return own;
  }

  int fetch(int value) {
    if (const auto found = std::ranges::find(held_, value); found != held_.end())
      return static_cast<int>(found - held_.begin());
    const int own = seat(value);
    if (value < 0) {
      code_.broadcast(own, code_.scalar(~value));
    } else if (spills_.contains(value)) {
      code_.load(own, X86Code::spill(spills_.at(value)));
    } else {
      const X86Code::Address from = code_.stream(body_[value].instruction.a);
      is_for_one_ ? code_.broadcast(own, from) : code_.load(own, from);
    }
    return own;
  }

  X86Code& code_;
  const NativeLoops::Body& body_;
  bool is_for_one_;
  /// By value, which is a step of the body or ~scalar. The next use is last.
  std::map<int, std::vector<int>> uses_left_;
  std::map<int, int> spills_;
  std::array<std::optional<int>, registers_for_values> held_{};
};

/// Null if the system refuses. The pages are never writable and executable at once.
std::shared_ptr<void> executable_copy(const std::vector<std::uint8_t>& bytes) {
  const std::size_t size = bytes.size();
  void* const start =
      mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (start == MAP_FAILED) return nullptr;
  std::shared_ptr<void> pages(start, [size](void* own) { munmap(own, size); });
  std::memcpy(start, bytes.data(), size);
  return mprotect(start, size, PROT_READ | PROT_EXEC) == 0 ? pages : nullptr;
}

}  // namespace

bool NativeLoops::can_do(Op op) {
  X86Code trial(sizeof(double));
  return write_operation(trial, op, 0, {});
}

bool NativeLoops::suit([[maybe_unused]] Simd simd) {
#ifdef __x86_64__
  return simd >= Simd::avx2;
#else
  return false;
#endif
}

NativeLoops::NativeLoops(std::span<const Body> bodies, std::size_t real_size) {
  X86Code code(real_size);
  std::vector<std::size_t> starts;
  for (const Body& body : bodies) {
    starts.push_back(code.bytes().size());
    code.enter(register_of_signs);
    for (const bool is_for_one : {false, true}) LoopWriter(code, body, is_for_one).write();
    code.leave();
  }
  if (!bodies.empty()) pages_ = executable_copy(code.bytes());
  if (!pages_) return;
  for (const std::size_t start : starts)
    entries_.push_back(reinterpret_cast<Entry>(static_cast<std::byte*>(pages_.get()) + start));
}

}  // namespace meshwave::detail
