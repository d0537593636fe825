#include "csrs.h"

#include "counters.h"
#include "platform.h"
#include "state.h"

/// A kernel reads its cluster from this bit of mhartid up, and its core below.
enum { CLUSTER_SHIFT = 16 };

// The fields of a CSR instruction. The source is rs1, or with WITH_IMMEDIATE the number in that field itself.
enum { OPCODE_MASK = 0x7f, OPCODE_SYSTEM = 0x73, WITH_IMMEDIATE = 1 << 14 };
enum { RD_SHIFT = 7, OPERATION_SHIFT = 12, SOURCE_SHIFT = 15, CSR_SHIFT = 20, REGISTER_MASK = 31 };
enum operation { NOT_A_CSR_ACCESS, WRITE, SET, CLEAR };

/// Of the writable CSRs, in the order of the configuration.
static uint64_t values[RVX_MAX_HARTS][RVX_MAX_CSRS] __attribute__((section(".uninitialized.csrs")));

__attribute__((weak)) void platform_read_csr(unsigned number, uint64_t *value) { (void)number, (void)value; }
__attribute__((weak)) void platform_write_csr(unsigned number, uint64_t value) { (void)number, (void)value; }

static void write_csr(unsigned index, unsigned entry, uint64_t value) {
  values[index][entry] = value;
  platform_write_csr(control.configuration.csrs[entry].number, value);
}

void write_user_csr(unsigned index, uint64_t value); // in user_csrs.S

/// The trap vector for a CSR that the hart may lack. It skips the instruction, and changes only t1.
__attribute__((naked, aligned(4))) static void skip_instruction(void) {
  __asm__("csrr t1, mepc\naddi t1, t1, 4\ncsrw mepc, t1\nmret");
}

/// If the hart really has a CSR that U-mode may write, kernels do so without a trap, and `values` knows nothing of it.
static void reset_real_csr(uint64_t number, uint64_t value) {
  enum { FIRST_USER_CSR = 0x800, USER_CSRS = 256 };
  if (number - FIRST_USER_CSR >= USER_CSRS)
    return;
  const uint64_t trap_vector = CSR_READ(mtvec);
  CSR_WRITE(mtvec, skip_instruction);
  write_user_csr(number - FIRST_USER_CSR, value);
  CSR_WRITE(mtvec, trap_vector);
}

void reset_csrs(unsigned index) {
  for (unsigned entry = 0; entry < control.configuration.csr_count; ++entry)
    if (control.configuration.csr_writable[entry] != 0) {
      write_csr(index, entry, control.configuration.csrs[entry].value);
      reset_real_csr(control.configuration.csrs[entry].number, control.configuration.csrs[entry].value);
    }
}

bool emulate_csr_access(unsigned index, uint32_t instruction, uint64_t *registers) {
  const struct rvx_configuration *configuration = &control.configuration;
  const enum operation operation = instruction >> OPERATION_SHIFT & 3;
  if ((instruction & OPCODE_MASK) != OPCODE_SYSTEM || operation == NOT_A_CSR_ACCESS)
    return false;
  const unsigned number = instruction >> CSR_SHIFT, source = instruction >> SOURCE_SHIFT & REGISTER_MASK;
  const bool writes = operation == WRITE || source != 0;
  uint64_t *result = &registers[instruction >> RD_SHIFT & REGISTER_MASK];
  if (!writes && (number == CSR_MHARTID || number == RVX_CSR_HART_ID_ALIAS)) {
    *result = (index / configuration->cores_per_cluster) << CLUSTER_SHIFT | index % configuration->cores_per_cluster;
    return true;
  }

  unsigned entry = 0;
  while (entry < configuration->csr_count && configuration->csrs[entry].number != number)
    ++entry;
  if (entry == configuration->csr_count)
    return !writes && read_counter(number, result);
  if (writes && configuration->csr_writable[entry] == 0)
    return false;
  const uint64_t writable = configuration->csr_writable[entry];
  uint64_t old = writable != 0 ? values[index][entry] : configuration->csrs[entry].value;
  platform_read_csr(number, &old);
  if (writes) {
    // The trap's frame has no x0.
    const uint64_t operand = (instruction & WITH_IMMEDIATE) || source == 0 ? source : registers[source];
    const uint64_t wanted = operation == WRITE ? operand : operation == SET ? old | operand : old & ~operand;
    write_csr(index, entry, (old & ~writable) | (wanted & writable));
  }
  *result = old;
  return true;
}
