// Checking, reporting and traps, without a C library.
#include "runtime.h"

#include "board.h"

#define READ_CSR(name)                                                                                                 \
  ({                                                                                                                   \
    uint64_t value;                                                                                                    \
    __asm__ volatile("csrr %0, " #name : "=r"(value));                                                                 \
    value;                                                                                                             \
  })

extern volatile uint64_t tohost;
_Noreturn void halt(void);

static void print(const char *text) {
  for (; *text; ++text)
    board_put(*text);
}

static void print_number(const char *before, uint64_t number, unsigned base) {
  print(before);
  enum { MOST_DIGITS = 20 }; // of 2^64 in decimal
  char digits[MOST_DIGITS + 1], *first = &digits[MOST_DIGITS];
  *first = '\0';
  do
    *--first = "0123456789abcdef"[number % base];
  while (number /= base);
  print(first);
}

_Noreturn void finish(enum status status) {
  // If this machine lacks the devices in board.h, using them traps. Make that halt, and not report again for ever.
  __asm__ volatile("csrw mtvec, %0" : : "r"(halt));
  print(status == STATUS_PASS ? "PASS\n" : "FAIL\n");
  tohost = status << 1 | 1;
  board_finish(status);
  halt();
}

void require_vlen(uint64_t bits) {
  const uint64_t actual = 8 * READ_CSR(0xc22); // vlenb, by number since this file is built without V
  if (actual == bits)
    return;
  print_number("the kernel needs VLEN ", bits, 10);
  print_number(", and this hart has ", actual, 10);
  print("\n");
  finish(STATUS_WRONG_MACHINE);
}

int check(const char *name, const uint8_t *actual, const uint8_t *expected, uint64_t size) {
  uint64_t at = 0;
  if (((uintptr_t)actual | (uintptr_t)expected) % 8 == 0)
    while (at + 8 <= size && *(const uint64_t *)&actual[at] == *(const uint64_t *)&expected[at])
      at += 8;
  while (at < size && actual[at] == expected[at])
    ++at;
  if (at == size)
    return 1;
  print(name);
  print_number(": byte ", at, 10);
  print_number(" is 0x", actual[at], 16);
  print_number(", expected 0x", expected[at], 16);
  print("\n");
  return 0;
}

/// Emulates a read of one of the description's CSRs, and steps over it. Returns 0 for any other instruction.
static int answer_csr_read(uint64_t *registers, const uint16_t *pc) {
  // A plain read is CSRRS, CSRRC or one of their immediate forms, with a source of zero.
  enum { READ_MASK = 0xfa07f, READ = 0x02073, CSR_SHIFT = 20, DESTINATION_SHIFT = 7, REGISTER_MASK = 31 };
  // In two halves, since an instruction need be aligned to only 2 bytes.
  const uint32_t instruction = pc[0] | (uint32_t)pc[1] << 16;
  for (const struct csr *csr = described_csrs; csr->number; ++csr)
    if ((instruction & READ_MASK) == READ && instruction >> CSR_SHIFT == csr->number) {
      registers[instruction >> DESTINATION_SHIFT & REGISTER_MASK] = csr->value;
      __asm__ volatile("csrw mepc, %0" : : "r"(pc + 2));
      return 1;
    }
  return 0;
}

void handle_trap(uint64_t *registers) {
  enum { ILLEGAL_INSTRUCTION = 2 };
  const uint64_t cause = READ_CSR(mcause), pc = READ_CSR(mepc), value = READ_CSR(mtval);
  if (cause == ILLEGAL_INSTRUCTION && answer_csr_read(registers, (const uint16_t *)pc))
    return;
  __asm__ volatile("csrw mtvec, %0" : : "r"(halt));
  print_number("trap: mcause ", cause, 10);
  print_number(", mepc 0x", pc, 16);
  print_number(", mtval 0x", value, 16);
  print(cause == ILLEGAL_INSTRUCTION ? "; does this hart have the device's ISA?\n" : "\n");
  finish(STATUS_TRAP);
}
