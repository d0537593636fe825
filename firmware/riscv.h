// Registers and instructions of the privileged architecture.
#ifndef RVX_FIRMWARE_RISCV_H
#define RVX_FIRMWARE_RISCV_H

#include "offsets.h"

#include <stdint.h>

// Two steps, so that a macro which stands for a number can name a CSR.
#define TEXT_OF(tokens) #tokens
#define CSR_NAME(csr) TEXT_OF(csr)

// By number, because the assembler knows their names only with the extensions that the firmware is built without.
#define CSR_FCSR 0x003
#define CSR_SENVCFG 0x10a
#define CSR_SSTATEEN0 0x10c
#define CSR_MENVCFG 0x30a
#define CSR_MSTATEEN0 0x30c
#define CSR_VLENB 0xc22

/// Gives 0 for a CSR that the hart lacks, while probe_vector is the trap vector.
#define CSR_READ(csr)                                                                                                  \
  ({                                                                                                                   \
    uint64_t value_ = 0;                                                                                               \
    __asm__ volatile("csrr %0, " CSR_NAME(csr) : "+r"(value_));                                                        \
    value_;                                                                                                            \
  })
#define CSR_WRITE(csr, value) __asm__ volatile("csrw " CSR_NAME(csr) ", %z0" : : "rJ"((uint64_t)(value)) : "memory")
#define CSR_SET(csr, bits) __asm__ volatile("csrs " CSR_NAME(csr) ", %0" : : "r"((uint64_t)(bits)) : "memory")
#define CSR_CLEAR(csr, bits) __asm__ volatile("csrc " CSR_NAME(csr) ", %0" : : "r"((uint64_t)(bits)) : "memory")

// For words that the host or another hart also uses.
#define LOAD(word) (*(volatile __typeof__(word) *)&(word))
#define STORE(word, value) (*(volatile __typeof__(word) *)&(word) = (value))

static inline void fence(void) { __asm__ volatile("fence" : : : "memory"); }
static inline void fence_acquire(void) { __asm__ volatile("fence r, rw" : : : "memory"); }
static inline void fence_release(void) { __asm__ volatile("fence rw, w" : : : "memory"); }
static inline void flush_tlb(void) { __asm__ volatile("sfence.vma" : : : "memory"); }
static inline void flush_instructions(void) { __asm__ volatile("fence.i" : : : "memory"); }
static inline void wait_for_interrupt(void) { __asm__ volatile("wfi" : : : "memory"); }

/// With Smdbltrp a trap sets MDT, and another one before `mret` would stop the hart without a word.
static inline void allow_another_trap(void) { CSR_CLEAR(mstatus, UINT64_C(1) << MSTATUS_MDT_BIT); }

/// platform_flush_cache() for harts with Zicbom.
static inline void flush_cache_blocks(const void *start, uint64_t bytes, uint64_t block_bytes) {
  fence();
  for (uint64_t block = (uint64_t)start & -block_bytes; block < (uint64_t)start + bytes; block += block_bytes)
    __asm__ volatile(".insn i 0x0f, 2, zero, %0, 2" : : "r"(block) : "memory"); // cbo.flush
  fence();
}

enum {
  MSTATUS_MPIE = 1 << 7,
  MSTATUS_VS = 3 << 9,
  MSTATUS_MPP = 3 << 11,
  MSTATUS_FS = 3 << 13,
};

enum { INTERRUPT_SOFTWARE = 1 << 3, INTERRUPT_TIMER = 1 << 7, INTERRUPT_EXTERNAL = 1 << 11 };
enum { CAUSE_ILLEGAL_INSTRUCTION = 2, CAUSE_LOAD_PAGE_FAULT = 13, CAUSE_STORE_PAGE_FAULT = 15 };
#define MSTATUS_MPV (UINT64_C(1) << 39)
#define CAUSE_INTERRUPT (UINT64_C(1) << 63)
#define SATP_PAGE_NUMBER_MASK ((UINT64_C(1) << 44) - 1)
enum { REGISTER_RA = 1, REGISTER_SP = 2, REGISTER_GP = 3, REGISTER_A0 = 10 };
enum { MISA_F = 1 << ('f' - 'a') };
enum { FFLAGS_INEXACT = 1 };
enum { CSR_MHARTID = 0xf14 };

#endif
