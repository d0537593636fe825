// What the trap vector of switch.S calls. The firmware answers some traps of a kernel; the others end the launch.
#include "csrs.h"
#include "interrupts.h"
#include "memory.h"
#include "platform.h"
#include "stop.h"
#include "suspend.h"

/// `rvx debug` sets this by its name.
static volatile bool debugger_is_attached;

/// What switch.S does next. It tests the sign.
enum next_step { SHOW_FAULT_TO_DEBUGGER = -1, LEAVE_KERNEL = 0, RESUME_KERNEL = 1 };

static uint16_t read_code(uint64_t address) {
  const uint64_t *entry = find_pte(address);
  if (control.configuration.paging && !(entry && (*entry & RVX_PTE_VALID)))
    return 0;
  return *(const uint16_t *)(entry ? rvx_pte_physical(*entry) + address % RVX_PAGE_BYTES : address);
}

static bool answer_csr_access(unsigned index, uint64_t *registers) {
  const uint64_t pc = CSR_READ(mepc);
  if (!emulate_csr_access(index, read_code(pc) | (uint32_t)read_code(pc + 2) << 16, registers))
    return false;
  CSR_WRITE(mepc, pc + 4);
  return true;
}

/// Hands an illegal instruction to the models in the kernel's module, unless those have just refused it.
static bool enter_emulator(uint64_t *registers) {
  const uint64_t pc = CSR_READ(mepc), emulator = rings.commands[running.number % RVX_RING_SLOTS].launch.emulator;
  if (emulator == 0 || registers[REGISTER_GP] == (pc | 1))
    return false;
  registers[REGISTER_GP] = pc;
  CSR_WRITE(mepc, emulator);
  return true;
}

static enum next_step record(unsigned index, const uint64_t *registers, enum rvx_outcome outcome) {
  // If this is a fault and another hart was stopped first, the fault comes again when the launch is resumed.
  save_hart(index, registers);
  if (!claim_trap_record(index, outcome))
    return LEAVE_KERNEL;
  struct rvx_trap *trap = &running_completion()->trap;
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
  if (!debugger_is_attached || outcome != RVX_OUTCOME_TRAP)
    return LEAVE_KERNEL;
  platform_interrupt_hart(index); // so that it leaves the kernel as soon as the debugger lets it go on
  return SHOW_FAULT_TO_DEBUGGER;
}

enum next_step handle_trap(uint64_t *registers) {
  allow_another_trap();
  const unsigned index = platform_hart_index();
  const uint64_t cause = CSR_READ(mcause);
  if (cause & CAUSE_INTERRUPT) {
    serve_interrupts(index);
    if (harts[index].mapping_epoch != LOAD(control.mapping_epoch))
      refresh_mappings(index);
    if (!LOAD(running.stopping))
      return RESUME_KERNEL;
    return record(index, registers, RVX_OUTCOME_STOPPED);
  }
  if ((cause == CAUSE_LOAD_PAGE_FAULT || cause == CAUSE_STORE_PAGE_FAULT) && map_on_demand(CSR_READ(mtval)))
    return RESUME_KERNEL;
  if (cause == CAUSE_ILLEGAL_INSTRUCTION && (answer_csr_access(index, registers) || enter_emulator(registers)))
    return RESUME_KERNEL;
  return record(index, registers, RVX_OUTCOME_TRAP);
}
