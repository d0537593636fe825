// Work-group functions for the KMD's tests. They are built for RV64IMA, so that every device runs them.
// Each takes its arguments as 64-bit words.
#include "rvx_protocol.h"

#define KERNEL(name)                                                                                                   \
  void name(const uint64_t *word, const struct rvx_group_context *context, uint64_t x, uint64_t y, uint64_t z)
#define WORDS(address) ((volatile uint64_t *)(address))
#define CSR(name)                                                                                                      \
  ({                                                                                                                   \
    uint64_t value;                                                                                                    \
    __asm__ volatile("csrr %0, " #name : "=r"(value));                                                                 \
    value;                                                                                                             \
  })
#define WITH(extension, code) ".option push\n.option arch, +" #extension "\n" code "\n.option pop"

static void add(uint64_t address, uint64_t amount) {
  __atomic_fetch_add((uint64_t *)address, amount, __ATOMIC_SEQ_CST);
}

KERNEL(nothing) {}

KERNEL(store) { *WORDS(word[0]) = word[1]; }

KERNEL(copy) { WORDS(word[0])[x] = WORDS(word[1])[x]; }

KERNEL(increment) { add(word[0], 1); }

// out, expected: counts only if all earlier launches have.
KERNEL(increment_in_order) {
  if (*WORDS(word[0]) == word[1])
    add(word[0], 1);
}

KERNEL(visit) {
  const uint64_t *groups = context->num_groups;
  add(word[0] + 8 * (x + groups[0] * (y + groups[1] * z)), x < groups[0] && y < groups[1] ? 1 : 1000);
}

KERNEL(show_context) {
  for (unsigned i = 0; i < sizeof *context / 8; ++i)
    WORDS(word[0])[i] = WORDS(context)[i];
}

// out, count: copies the whole argument block.
KERNEL(show_arguments) {
  for (uint64_t i = 0; i < word[1]; ++i)
    WORDS(word[0])[i] = word[i];
}

// The launches of a module that reads the hart's id give every hart a group.
#ifdef ON_EVERY_HART
KERNEL(show_hart) { WORDS(word[0])[x] = CSR(mhartid); }
#endif

KERNEL(show_clocks) {
  WORDS(word[0])[0] = CSR(cycle);
  WORDS(word[0])[1] = CSR(time);
}

KERNEL(show_custom_csrs) {
  WORDS(word[0])[0] = CSR(0xcc0);
  WORDS(word[0])[1] = CSR(0xfc1);
}

KERNEL(show_float_state) { *WORDS(word[0]) = CSR(0x003); }

// flag: sets flag[1], and runs until flag[0] is set.
KERNEL(hold) {
  WORDS(word[0])[1] = 1;
  while (!*WORDS(word[0]))
    continue;
}

// flag, target: as `hold`, and writes to the target all the while.
KERNEL(hold_and_write) {
  do {
    *WORDS(word[1]) = 0xbad;
    WORDS(word[0])[1] = 1;
  } while (!*WORDS(word[0]));
}

// count, harts: once all harts have a group, the last of them faults and the others run for ever.
KERNEL(fault_among_spinners) {
  if (__atomic_add_fetch((uint64_t *)word[0], 1, __ATOMIC_SEQ_CST) == word[1])
    *WORDS(8) = 1;
  for (;;)
    __asm__ volatile("");
}

// count, wanted: each group waits until that many have started.
KERNEL(meet) {
  add(word[0], 1);
  while (*WORDS(word[0]) < word[1])
    continue;
}

// x, y, z: faults in that group.
KERNEL(fault_in_group) {
  if (x == word[0] && y == word[1] && z == word[2])
    __asm__ volatile("li s6, -1\nli s7, -1\nsd zero, 16(zero)" : : : "s6", "s7");
}

KERNEL(jump) { ((void (*)(void))word[0])(); }

KERNEL(illegal) { __asm__ volatile("unimp"); }

KERNEL(breakpoint) { __asm__ volatile("ebreak"); }

KERNEL(write_hart_id) { __asm__ volatile("csrw mhartid, %0" : : "r"(x)); }

KERNEL(read_machine_state) { (void)CSR(mstatus); }

KERNEL(write_arguments) { *WORDS(word) = 1; }

KERNEL(abort_with_detail) {
  __asm__ volatile("li a0, 10\nli a1, 11\nli a2, 12\nli a3, 13\nli a4, 14\nli a5, 15\nli a7, %0\necall"
                   :
                   : "i"(RVX_ECALL_ABORT));
}

// depth: stores that far below the stack pointer, as a function with a large frame does.
KERNEL(reach_down) { __asm__ volatile("sub sp, sp, %0\nsd zero, 0(sp)\nadd sp, sp, %0" : : "r"(word[0]) : "memory"); }

// These need extensions that not every device has.
KERNEL(compressed) { __asm__ volatile(WITH(c, "c.nop\nc.nop")); }
KERNEL(bit_manipulation) { __asm__ volatile(WITH(zbb, "cpop t0, t0") : : : "t0"); }
KERNEL(address_generation) { __asm__ volatile(WITH(zba, "sh1add t0, t0, t0") : : : "t0"); }
KERNEL(half_precision) { __asm__ volatile(WITH(zfh, "fadd.h ft0, ft0, ft0")); }
// buffer: zeroes its first cache block, and one of local memory that has not been touched yet.
KERNEL(use_cache_blocks) {
  __asm__ volatile(WITH(zicboz, "cbo.zero (%0)\ncbo.zero (%1)")
                   :
                   : "r"(word[0]), "r"(context->local_memory)
                   : "memory");
  __asm__ volatile(WITH(zicbom, "cbo.clean (%0)\ncbo.flush (%0)\ncbo.inval (%0)") : : "r"(word[0]) : "memory");
}
KERNEL(show_counters) {
  WORDS(word[0])[0] = CSR(instret);
  WORDS(word[0])[1] = CSR(hpmcounter3);
}
// Only without paging. The firmware takes the trap for one of its own.
KERNEL(trap_as_the_firmware) { __asm__ volatile("csrw mscratch, zero\nunimp"); }
KERNEL(show_vlenb) {
  uint64_t bytes;
  __asm__ volatile(WITH(v, "vsetvli %0, zero, e8, m1, ta, ma") : "=r"(bytes));
  *WORDS(word[0]) = bytes;
}

// out: gets the vector length that asking for one element too many gives. Then it gets four 32-bit elements that were
// zero before an addition of 5, in which the first was active, the second masked and the others in the tail.
KERNEL(show_agnostic_elements) {
  __asm__ volatile(WITH(v, "vsetvli t0, zero, e32, m1, tu, mu\n"
                           "vmv.v.i v1, 0\n"
                           "vmv.v.i v0, 1\n"
                           "addi t0, t0, 1\n"
                           "vsetvli t0, t0, e32, m1, ta, ma\n"
                           "sd t0, 0(%0)\n"
                           "vsetivli zero, 2, e32, m1, ta, ma\n"
                           "vadd.vi v1, v1, 5, v0.t\n"
                           "vsetivli zero, 4, e32, m1, ta, ma\n"
                           "vse32.v v1, (%1)")
                   :
                   : "r"(word[0]), "r"(word[0] + 8)
                   : "t0", "memory");
}

enum { PROBED_STACK_WORDS = 3000, PROBED_LOCAL_WORDS = 3000 };

static volatile uint64_t *below_stack(void) { return WORDS(__builtin_frame_address(0)) - 64 - PROBED_STACK_WORDS; }

// secret, has vectors, padding...: puts the secret wherever a later kernel might look.
KERNEL(leave_secret) {
  for (int i = 0; i < PROBED_STACK_WORDS; ++i)
    below_stack()[i] = word[0];
  for (int i = 0; i < PROBED_LOCAL_WORDS; ++i)
    WORDS(context->local_memory)[i] = word[0];
  __asm__ volatile(WITH(d, "fmv.d.x ft7, %0\nmv t6, %0\nmv tp, %0") : : "r"(word[0]) : "t6");
  if (word[1])
    __asm__ volatile(WITH(v, "vsetvli t0, zero, e64, m8, ta, ma\nvmv.v.x v24, %0") : : "r"(word[0]) : "t0");
}

// out, has vectors, the secret's complement: counts the places that hold the secret.
KERNEL(seek_secret) {
  uint64_t held[4] = {0}, found = 0;
  __asm__ volatile(WITH(d, "mv %0, t6\nmv %1, tp\nfmv.x.d %2, ft7")
                   : "=r"(held[0]), "=r"(held[1]), "=r"(held[2])
                   :
                   : "t6");
  if (word[1])
    __asm__ volatile(WITH(v, "vsetvli t0, zero, e64, m1, ta, ma\nvmv.x.s %0, v31") : "=r"(held[3]) : : "t0");
  for (int i = 0; i < 4; ++i)
    found += held[i] == ~word[2];
  for (int i = 0; i < PROBED_STACK_WORDS; ++i)
    found += below_stack()[i] == ~word[2];
  for (int i = 0; i < PROBED_LOCAL_WORDS; ++i)
    found += WORDS(context->local_memory)[i] == ~word[2];
  for (int i = 3; i < RVX_MAX_ARGUMENT_BYTES / 8; ++i)
    found += word[i] == ~word[2];
  add(word[0], found);
}

// state, seed: runs until state[0] is set, and counts its rounds in state[1]. In each it puts values in registers of
// every kind, on its stack and in local memory, waits, and counts in state[2] those that have changed. state[3] counts
// the groups that have ended.
KERNEL(keep_state) {
  for (uint64_t value = word[1] << 32 | x << 24; !*WORDS(word[0]); ++value) {
    volatile uint64_t on_stack = value;
    *WORDS(context->local_memory) = value;
    uint64_t in_integer, in_float, in_vector, rounding, length;
    __asm__ volatile(".option push\n.option arch, +d, +v\n"
                     "mv t6, %5\nfmv.d.x ft7, %5\nfsrm %6\n"
                     "vsetvli zero, %6, e64, m8, ta, ma\nvmv.v.x v24, %5\n"
                     "li t0, 20000\n1: addi t0, t0, -1\nbnez t0, 1b\n"
                     "mv %0, t6\nfmv.x.d %1, ft7\nvmv.x.s %2, v24\nfrrm %3\ncsrr %4, vl\n.option pop"
                     : "=&r"(in_integer), "=&r"(in_float), "=&r"(in_vector), "=&r"(rounding), "=&r"(length)
                     : "r"(value), "r"(1 + value % 4)
                     : "t0", "t6", "memory");
    add(word[0] + 16, (in_integer != value) + (in_float != value) + (in_vector != value) + (on_stack != value) +
                          (*WORDS(context->local_memory) != value) + (rounding != 1 + value % 4) +
                          (length != 1 + value % 4));
    add(word[0] + 8, 1);
  }
  add(word[0] + 24, 1);
}

// out: a vector store and load that cross into pages of local memory that nothing has touched yet.
KERNEL(vector_across_fresh_pages) {
  __asm__ volatile(WITH(v, "vsetivli zero, 16, e64, m8, ta, ma\nvid.v v8\nvse64.v v8, (%0)\nvle64.v v16, (%0)\n"
                           "vle64.v v24, (%1)\nvadd.vv v16, v16, v24\nvse64.v v16, (%2)")
                   :
                   : "r"(context->local_memory + 5 * 4096 - 40), "r"(context->local_memory + 7 * 4096 - 24),
                     "r"(word[0])
                   : "memory");
}

// Data of each kind, with pointers that the loader has to relocate.
#ifndef ANSWER
#define ANSWER 42
#endif
const uint64_t constant_data = 7;
uint64_t zeroed_data[1000];
uint64_t initialized_data = 30;
__attribute__((aligned(16384))) uint64_t aligned_data = 1;
static uint64_t private_data = 5;
uint64_t *volatile data_pointers[] = {&initialized_data, &private_data, &zeroed_data[999]};

__attribute__((noinline)) uint64_t answer(void) { return ANSWER; }

KERNEL(show_answer) { *WORDS(word[0]) = answer(); }

KERNEL(show_data) { *WORDS(word[0]) = constant_data + *data_pointers[0] + *data_pointers[1] + (*data_pointers[2])++; }

// out, rounds: arithmetic that touches no memory.
KERNEL(compute) {
  uint64_t state = x;
  for (uint64_t i = 0; i < word[1]; ++i)
    state = state * 6364136223846793005 + (state >> 29) + i;
  *WORDS(word[0]) = state;
}

// array, pages, rounds: reads a word of each page in turn, as a walk down a matrix's column does.
KERNEL(walk_pages) {
  for (uint64_t round = 0; round < word[2]; ++round)
    for (uint64_t i = 0; i < word[1]; ++i)
      (void)WORDS(word[0])[i * 520];
}
