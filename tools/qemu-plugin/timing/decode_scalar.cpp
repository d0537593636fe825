#include "timing/decode_scalar.h"

namespace rvx::counter {
namespace {

using Class = description::InstructionClass;

constexpr uint32_t none = 0, return_address = 1, stack_pointer = 2, alternate_return_address = 5;

uint32_t f(uint32_t number) { return first_float_register + number; }

class ScalarDecoder {
public:
  ScalarDecoder(Fields instruction, Operation &operation) : in_(instruction), operation_(operation) {}

  Class decode() { return in_.is_compressed() ? compressed() : full_size(); }

private:
  Class is(Class kind, uint32_t write, uint32_t first = none, uint32_t second = none, uint32_t third = none) {
    operation_.write = write;
    operation_.reads[0] = first;
    operation_.reads[1] = second;
    operation_.reads[2] = third;
    operation_.is_load = kind == Class::Load || kind == Class::FloatLoad || kind == Class::Atomic;
    return kind;
  }

  Class computes(Class kind, uint32_t write, uint32_t first, uint32_t second = none) {
    operation_.arithmetic = 1;
    return is(kind, write, first, second);
  }

  Class branch(bool is_backward, uint32_t first, uint32_t second) {
    operation_.control = is_backward ? Control::BackwardBranch : Control::ForwardBranch;
    return is(Class::Branch, none, first, second);
  }

  Class jump(uint32_t link, uint32_t target) {
    const bool is_return = link == none && (target == return_address || target == alternate_return_address);
    // A far call is auipc and jalr through its own link register, and has one target as a near call does.
    operation_.control = target == none || target == link || is_return ? Control::Jump : Control::IndirectJump;
    return is(Class::Jump, link, target);
  }

  Class full_size() {
    const uint32_t rd = in_.rd(), rs1 = in_.rs1(), rs2 = in_.rs2();
    switch (in_.opcode()) {
    case Load:
      return is(Class::Load, rd, rs1);
    case LoadFloat:
      return is(Class::FloatLoad, f(rd), rs1);
    case Store:
      return is(Class::Store, none, rs1, rs2);
    case StoreFloat:
      return is(Class::FloatStore, none, rs1, f(rs2));
    case Atomic:
      return is(Class::Atomic, rd, rs1, rs2);
    case IntegerImmediate:
    case IntegerImmediate32:
      return computes(immediate_class(), rd, rs1);
    case Integer:
    case Integer32:
      return computes(register_class(), rd, rs1, rs2);
    case LoadUpper:
    case AddUpperToPc:
      return is(Class::Integer, rd);
    case MultiplyAdd:
    case MultiplySubtract:
    case NegatedMultiplySubtract:
    case NegatedMultiplyAdd:
      operation_.arithmetic = 2;
      operation_.is_float = true;
      return is(by_precision(Class::FloatMultiplyAdd, Class::DoubleMultiplyAdd), f(rd), f(rs1), f(rs2),
                f(in_.field(27, 5)));
    case Float:
      operation_.is_float = true;
      return floating_point();
    case Branch:
      return branch(in_.field(31, 1), rs1, rs2);
    case Jump:
      return jump(rd, none);
    case JumpToRegister:
      return jump(rd, rs1);
    case System:
      return is(Class::System, rd, in_.field(14, 1) ? none : rs1);
    case Fence:
      return is(Class::System, none);
    case Vector: { // vsetvli, vsetivli or vsetvl
      const bool has_immediate_length = in_.field(30, 2) == 3, has_type_in_register = in_.field(30, 2) == 2;
      return is(Class::VectorConfigure, rd, has_immediate_length ? none : rs1, has_type_in_register ? rs2 : none);
    }
    default:
      return is(Class::Integer, rd, rs1, rs2);
    }
  }

  bool shifts() const { return in_.funct3() % 4 == 1; }

  Class immediate_class() const {
    constexpr uint32_t unary = 0x30, last_count = 2; // clz, ctz and cpop
    if (in_.funct3() == 1 && in_.funct7() == unary && in_.rs2() <= last_count)
      return Class::BitCount;
    return shifts() ? Class::Shift : Class::Integer;
  }

  Class register_class() const {
    constexpr uint32_t multiply_or_divide = 0x01, shift_add = 0x10, first_divide = 4;
    const bool is_word = in_.opcode() == Integer32;
    if (in_.funct7() == multiply_or_divide && in_.funct3() >= first_divide)
      return is_word ? Class::Divide32 : Class::Divide64;
    if (in_.funct7() == multiply_or_divide)
      return is_word ? Class::Multiply32 : Class::Multiply64;
    return in_.funct7() == shift_add ? Class::ShiftAdd : shifts() ? Class::Shift : Class::Integer;
  }

  Class by_precision(Class single, Class twice) const { return in_.field(25, 2) == 1 ? twice : single; }

  Class floating_point() {
    const uint32_t rd = in_.rd(), rs1 = in_.rs1(), rs2 = in_.rs2();
    switch (in_.field(27, 5)) {
    case 0x00: // fadd
    case 0x01: // fsub
      return computes(by_precision(Class::FloatAdd, Class::DoubleAdd), f(rd), f(rs1), f(rs2));
    case 0x02:
      return computes(by_precision(Class::FloatMultiply, Class::DoubleMultiply), f(rd), f(rs1), f(rs2));
    case 0x03:
      return computes(by_precision(Class::FloatDivide, Class::DoubleDivide), f(rd), f(rs1), f(rs2));
    case 0x0b:
      return computes(by_precision(Class::FloatSquareRoot, Class::DoubleSquareRoot), f(rd), f(rs1));
    case 0x05: // fmin and fmax
      return computes(Class::FloatSign, f(rd), f(rs1), f(rs2));
    case 0x14:
      return computes(Class::FloatCompare, rd, f(rs1), f(rs2));
    case 0x08: // between precisions
      return is(Class::FloatConvert, f(rd), f(rs1));
    case 0x18: // to an integer
      return is(Class::FloatConvert, rd, f(rs1));
    case 0x1a: // from an integer
      return is(Class::FloatConvert, f(rd), rs1);
    case 0x1c: // to an x register, and fclass
      return is(Class::FloatMove, rd, f(rs1));
    case 0x1e: // from an x register, and fli, whose rs1 is a constant's number
      return is(Class::FloatMove, f(rd), rs2 == 0 ? rs1 : none);
    default:
      return is(Class::FloatSign, f(rd), f(rs1), f(rs2));
    }
  }

  /// Most compressed instructions name only the registers 8 to 15.
  uint32_t short_register(int low) const { return 8 + in_.field(low, 3); }

  Class compressed() {
    const uint32_t full = in_.rd(), full_source = in_.field(2, 5), upper = short_register(7), lower = short_register(2);
    // In octal, the quadrant and then funct3.
    switch (in_.field(0, 2) << 3 | in_.field(13, 3)) {
    case 000: // c.addi4spn
      return computes(Class::Integer, lower, stack_pointer);
    case 001:
      return is(Class::FloatLoad, f(lower), upper);
    case 002:
    case 003:
      return is(Class::Load, lower, upper);
    case 004: // Zcb's bytes and halfwords
      return in_.field(11, 1) ? is(Class::Store, none, upper, lower) : is(Class::Load, lower, upper);
    case 005:
      return is(Class::FloatStore, none, upper, f(lower));
    case 006:
    case 007:
      return is(Class::Store, none, upper, lower);
    case 010: // c.addi
    case 011: // c.addiw
      return computes(Class::Integer, full, full);
    case 012: // c.li
      return is(Class::Integer, full);
    case 013: // c.addi16sp or c.lui
      return is(Class::Integer, full, full == stack_pointer ? full : none);
    case 014:
      return compressed_arithmetic(upper, lower);
    case 015:
      return jump(none, none);
    case 016:
    case 017:
      return branch(in_.field(12, 1), upper, none);
    case 020:
      return computes(Class::Shift, full, full);
    case 021:
      return is(Class::FloatLoad, f(full), stack_pointer);
    case 022:
    case 023:
      return is(Class::Load, full, stack_pointer);
    case 024: // c.jr and c.mv, or with bit 12 c.jalr and c.add
      if (full_source == none)
        return jump(in_.field(12, 1) ? return_address : none, full);
      return in_.field(12, 1) ? computes(Class::Integer, full, full, full_source)
                              : is(Class::Integer, full, full_source);
    case 025:
      return is(Class::FloatStore, none, stack_pointer, f(full_source));
    default:
      return is(Class::Store, none, stack_pointer, full_source);
    }
  }

  Class compressed_arithmetic(uint32_t target, uint32_t source) {
    constexpr uint32_t and_immediate = 2, multiply = 6, unary = 7;
    if (const uint32_t group = in_.field(10, 2); group <= and_immediate)
      return computes(group == and_immediate ? Class::Integer : Class::Shift, target, target);
    const uint32_t kind = in_.field(12, 1) << 2 | in_.field(5, 2);
    return computes(kind == multiply ? Class::Multiply64 : Class::Integer, target, target,
                    kind == unary ? none : source);
  }

  const Fields in_;
  Operation &operation_;
};

} // namespace

Class decode_scalar(Fields instruction, Operation &operation) { return ScalarDecoder(instruction, operation).decode(); }

} // namespace rvx::counter
