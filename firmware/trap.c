// Traps from kernels: those that the firmware answers, and those that end the launch.
#include "firmware.h"

static uint16_t read_code(uint64_t address) {
  const uint64_t *entry = find_pte(address);
  if (control.configuration.paging && !(entry && (*entry & RVX_PTE_VALID)))
    return 0;
  return *(const uint16_t *)(entry ? rvx_pte_physical(*entry) + address % RVX_PAGE_BYTES : address);
}

static bool find_csr(unsigned index, uint64_t number, uint64_t *value) {
  const struct rvx_configuration *configuration = &control.configuration;
  if (number == CSR_MHARTID || number == RVX_CSR_HART_ID_ALIAS) {
    *value = (index / configuration->cores_per_cluster) << 16 | index % configuration->cores_per_cluster;
    return true;
  }
  for (unsigned i = 0; i < configuration->csr_count; ++i)
    if (configuration->csrs[i].number == number) {
      *value = configuration->csrs[i].value;
      return true;
    }
  return false;
}

static bool answer_csr_read(unsigned index, uint64_t *registers) {
  // CSRRS, CSRRC or their immediate forms, with no bit to change.
  enum { READ_MASK = 0xfa07f, READ = 0x02073 };
  const uint64_t pc = CSR_READ(mepc);
  const uint32_t instruction = read_code(pc) | (uint32_t)read_code(pc + 2) << 16;
  if ((instruction & READ_MASK) != READ || !find_csr(index, instruction >> 20, &registers[instruction >> 7 & 31]))
    return false;
  CSR_WRITE(mepc, pc + 4);
  return true;
}

static void record(unsigned index, const uint64_t *registers, enum rvx_outcome outcome) {
  if (!take_blame(index, outcome))
    return;
  struct rvx_trap *trap = &rings.completions[job.number % RVX_RING_SLOTS].trap;
  trap->mcause = CSR_READ(mcause);
  trap->mtval = CSR_READ(mtval);
  trap->pc = CSR_READ(mepc);
  trap->ra = registers[REGISTER_RA];
  trap->sp = registers[REGISTER_SP];
  const uint64_t *entry = find_pte(trap->mtval);
  trap->pte = entry ? *entry : 0;
  for (int i = 0; i < 3; ++i)
    trap->group[i] = dispatch_area()->harts[index].group[i];
  for (int i = 0; i < 8; ++i)
    trap->a[i] = registers[REGISTER_A0 + i];
  stop_launch();
}

/// Returns whether the kernel goes on.
bool handle_trap(uint64_t *registers) {
  const unsigned index = platform_hart_index();
  const uint64_t cause = CSR_READ(mcause);
  if ((int64_t)cause < 0) {
    serve_interrupts(index);
    if (harts[index].epoch != LOAD(control.mapping_epoch))
      refresh_mappings(index);
    if (!LOAD(job.stopping))
      return true;
    record(index, registers, RVX_OUTCOME_STOPPED);
    return false;
  }
  if ((cause == CAUSE_LOAD_PAGE_FAULT || cause == CAUSE_STORE_PAGE_FAULT) && map_on_demand(CSR_READ(mtval)))
    return true;
  if (cause == CAUSE_ILLEGAL_INSTRUCTION && answer_csr_read(index, registers))
    return true;
  record(index, registers, RVX_OUTCOME_TRAP);
  return false;
}
