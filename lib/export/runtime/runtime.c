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
int attempt(void (*action)(uint64_t), uint64_t argument);

static void put_text(uint64_t address) {
  for (const char *text = (const char *)address; *text; ++text)
    board_put(*text);
}

/// A machine may lack the devices of board.h. It still gets the status in `tohost`.
void print(const char *text) {
  static int has_console = 1;
  has_console = has_console && attempt(put_text, (uint64_t)text);
}

static void stop_board(uint64_t status) { board_finish(status); }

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
  print(status == STATUS_PASS ? "PASS\n" : "FAIL\n");
  tohost = status << 1 | 1;
  attempt(stop_board, status);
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

/// A locked entry holds for M-mode too.
static void lock_page(uint64_t address_and_access) {
  enum { LOCKED_NAPOT = 0x98 };
  const uint64_t access = address_and_access % RVX_PAGE_BYTES, page = address_and_access - access;
  __asm__ volatile("csrw pmpaddr0, %0" : : "r"((page + RVX_PAGE_BYTES / 2 - 1) >> 2));
  __asm__ volatile("csrw pmpcfg0, %0" : : "r"(LOCKED_NAPOT | access) : "memory");
}

void protect_page(uint64_t address, enum access access) {
  attempt(lock_page, address - address % RVX_PAGE_BYTES + access);
}

int check(const char *name, const uint8_t *actual, const uint8_t *expected, const uint8_t *unchecked, uint64_t size) {
  const int is_aligned = ((uintptr_t)actual | (uintptr_t)expected) % 8 == 0;
  uint64_t at = 0;
  while (at < size)
    if (is_aligned && at % 8 == 0 && at + 8 <= size &&
        *(const uint64_t *)&actual[at] == *(const uint64_t *)&expected[at])
      at += 8;
    else if (actual[at] == expected[at] || (unchecked && unchecked[at / 8] >> at % 8 & 1))
      ++at;
    else
      break;
  if (at == size)
    return 1;
  print(name);
  print_number(": byte ", at, 10);
  print_number(" is 0x", actual[at], 16);
  print_number(", expected 0x", expected[at], 16);
  print("\n");
  return 0;
}

/// Emulates an access to one of the description's CSRs, and steps over it. Returns 0 for any other instruction.
static int answer_csr_access(uint64_t *registers, const uint16_t *pc) {
  enum { SYSTEM = 0x73, WRITE = 1, SET = 2, WITH_IMMEDIATE = 1 << 14, REGISTER_MASK = 31 };
  // In two halves, since an instruction need be aligned to only 2 bytes.
  const uint32_t instruction = pc[0] | (uint32_t)pc[1] << 16;
  const uint32_t operation = instruction >> 12 & 3, source = instruction >> 15 & REGISTER_MASK;
  struct csr *csr = described_csrs;
  while (csr->number && csr->number != instruction >> 20)
    ++csr;
  if ((instruction & 0x7f) != SYSTEM || !operation || !csr->number ||
      (!csr->writable && (operation == WRITE || source)))
    return 0;
  const uint64_t old = csr->value, operand = (instruction & WITH_IMMEDIATE) || !source ? source : registers[source];
  csr->value ^= csr->writable & (operation == WRITE ? old ^ operand
                                 : operation == SET ? ~old & operand
                                                    : old & operand);
  registers[instruction >> 7 & REGISTER_MASK] = old;
  __asm__ volatile("csrw mepc, %0" : : "r"(pc + 2));
  return 1;
}

/// Goes on at the models, with the instruction's address in gp. They set its lowest bit if none of them takes it.
static int enter_emulator(uint64_t *registers, uint64_t pc) {
  enum { GP = 3 };
  if (!emulator || registers[GP] == (pc | 1))
    return 0;
  registers[GP] = pc;
  __asm__ volatile("csrw mepc, %0" : : "r"(emulator));
  return 1;
}

/// Many harts trap on `time`. Clocks are never checked, so `mcycle` can stand in for it.
static int answer_counter_read(uint64_t *registers, const uint16_t *pc) {
  enum { DESTINATION_SHIFT = 7, REGISTER_MASK = 31, CSR_SHIFT = 20, INSTRET = 0xc02 };
  const uint32_t instruction = pc[0] | (uint32_t)pc[1] << 16;
  // The mask leaves out the destination, and the two bits in which the three counters differ.
  if ((instruction & 0xffcff07f) != 0xc0002073)
    return 0;
  registers[instruction >> DESTINATION_SHIFT & REGISTER_MASK] =
      instruction >> CSR_SHIFT == INSTRET ? READ_CSR(minstret) : READ_CSR(mcycle);
  __asm__ volatile("csrw mepc, %0" : : "r"(pc + 2));
  return 1;
}

void handle_trap(uint64_t *registers) {
  enum { ILLEGAL_INSTRUCTION = 2 };
  const uint64_t cause = READ_CSR(mcause), pc = READ_CSR(mepc), value = READ_CSR(mtval);
  if (cause == ILLEGAL_INSTRUCTION && answer_csr_access(registers, (const uint16_t *)pc))
    return;
  if (cause == ILLEGAL_INSTRUCTION &&
      (answer_counter_read(registers, (const uint16_t *)pc) || enter_emulator(registers, pc)))
    return;
  __asm__ volatile("csrw mtvec, %0" : : "r"(halt));
  print_number("trap: mcause ", cause, 10);
  print_number(", mepc 0x", pc, 16);
  print_number(", mtval 0x", value, 16);
  print(cause == ILLEGAL_INSTRUCTION ? "; does this hart have the device's ISA?\n" : "\n");
  finish(STATUS_TRAP);
}
