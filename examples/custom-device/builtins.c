// Built-ins in C are compiled for the device's own ISA, so any assembly that it has will do.
#include <stdint.h>

uint64_t acme_revision(void) {
  uint64_t revision;
  __asm__ volatile("csrr %0, 0xcc0" : "=r"(revision));
  return revision;
}

// `.insn` encodes an instruction that the assembler need not know. This one is Zbb's rev8, so that the emulator runs
// it.
uint64_t acme_reverse_bytes(uint64_t value) {
  uint64_t reversed;
  __asm__(".insn i 0x13, 5, %0, %1, 0x6b8" : "=r"(reversed) : "r"(value));
  return reversed;
}

// Kernels may pass a pointer to any address space.
uint32_t acme_checksum(const uint32_t *words, int count) {
  uint32_t sum = 0;
  for (int i = 0; i < count; ++i)
    sum = sum * 31 + words[i];
  return sum;
}
