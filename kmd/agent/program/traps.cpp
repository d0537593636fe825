#include "traps.h"

#include "machine.h"
#include "rvx/kmd.h"
#include "stream.h"

#include <algorithm>
#include <unistd.h>
#include <utility>

namespace rvx::agent {
namespace {

constexpr int stop_signal = SIGUSR1;
constexpr int register_gp = 3, register_a7 = REG_A0 + 7;
constexpr uint32_t csr_cycle = 0xc00, csr_mhartid = 0xf14;

/// The pc, and then x1 to x31.
using Registers = unsigned long[32];

struct Instruction {
  uint32_t bits;

  uint32_t field(int lowest, int width) const { return bits >> lowest & ((1U << width) - 1); }
  uint32_t opcode() const { return field(0, 7); }
  uint32_t rd() const { return field(7, 5); }
  uint32_t funct3() const { return field(12, 3); }
  uint32_t rs1() const { return field(15, 5); }
  uint32_t csr() const { return field(20, 12); }

  bool is_atomic() const { return opcode() == 0x2f; }

  enum CsrOperation { None, Write, Set, Clear };
  CsrOperation csr_operation() const { return opcode() == 0x73 ? static_cast<CsrOperation>(field(12, 2)) : None; }
  /// Whether the operand is the number in the field rs1 itself, or that field names x0.
  bool has_constant_operand() const { return field(14, 1) != 0 || rs1() == 0; }

  /// For an instruction that accesses memory. Linux's signal does not say which way it went.
  bool is_store() const {
    constexpr uint32_t cache_block = 0x0f, store = 0x23, store_float_or_vector = 0x27, load_reserved = 2;
    constexpr uint32_t not_compressed = 3, zcb_access = 4;
    if (field(0, 2) != not_compressed)
      return field(13, 3) == zcb_access ? field(11, 1) != 0 : field(13, 3) > zcb_access;
    return opcode() == store || opcode() == store_float_or_vector || opcode() == cache_block ||
           (is_atomic() && field(27, 5) != load_reserved);
  }
};

/// Returns the CSR's old value, or nothing if the instruction is illegal.
std::optional<uint64_t> access_csr(Hart &hart, Instruction instruction, const Registers &registers) {
  constexpr int cluster_shift = 16;
  const wire::Configure &configuration = hart.device->configuration;
  const Instruction::CsrOperation operation = instruction.csr_operation();
  if (operation == Instruction::None)
    return {};
  const uint32_t number = instruction.csr();
  const bool writes = operation == Instruction::Write || instruction.rs1() != 0;
  if (!writes && (number == csr_mhartid || number == RVX_CSR_HART_ID_ALIAS))
    return (hart.index / configuration.cores_per_cluster) << cluster_shift |
           hart.index % configuration.cores_per_cluster;
  // From version 6.6 on, Linux hides the cycles by default. A kernel that times itself still gets a clock.
  if (!writes && number == csr_cycle)
    return read_time_csr();

  for (uint64_t entry = 0; entry < configuration.csr_count; ++entry) {
    const uint64_t writable = configuration.csrs[entry].writable, old = hart.csrs[entry];
    if (configuration.csrs[entry].number != number || (writes && writable == 0))
      continue;
    const uint64_t operand = instruction.has_constant_operand() ? instruction.rs1() : registers[instruction.rs1()];
    const uint64_t wanted = operation == Instruction::Write ? operand
                            : operation == Instruction::Set ? old | operand
                                                            : old & ~operand;
    hart.csrs[entry] = (old & ~writable) | (wanted & writable);
    return old;
  }
  return {};
}

/// Returns whether the kernel goes on.
bool answer_csr_access(Hart &hart, Registers &registers) {
  const Instruction instruction{hart.device->memory.instruction_at(registers[REG_PC]).value_or(0)};
  const std::optional<uint64_t> value = access_csr(hart, instruction, registers);
  if (!value)
    return false;
  if (instruction.rd() != 0)
    registers[instruction.rd()] = *value;
  registers[REG_PC] += sizeof instruction.bits;
  return true;
}

/// Sends the kernel to its module's code for the description's own instructions. If that does not know the one at
/// `pc`, it runs it again with the lowest bit of gp set. Returns whether the kernel goes on.
bool emulate(const Hart &hart, Registers &registers) {
  const uint64_t pc = registers[REG_PC];
  if (hart.device->emulator == 0 || registers[register_gp] == (pc | 1) ||
      hart.device->memory.instruction_at(pc) == wire::trapping_ecall)
    return false;
  registers[register_gp] = pc;
  registers[REG_PC] = hart.device->emulator;
  return true;
}

/// Returns whether the kernel is to try again. Another hart may have mapped the memory just now, so an access has
/// really failed only once it has done so twice on the same mapping.
bool map_on_demand(Hart &hart, uint64_t pc, uint64_t address) {
  const Hart::Retry retry{pc, address, hart.device->memory.touch(address)};
  return retry.mapping != 0 && std::exchange(hart.last_retry, retry) != retry;
}

bool is_stack_overflow(const Hart &hart, uint64_t sp, uint64_t address) {
  // A frame may be larger than the gap, and then only the stack pointer shows where the access belongs.
  const uint64_t bottom = hart.device->configuration.layout.stack(hart.index);
  const int64_t frame_below = static_cast<int64_t>(bottom - sp);
  return bottom - 1 - address < wire::hart_memory_gap ||
         (frame_below > 0 && (address == 0 || address - sp < static_cast<uint64_t>(frame_below)));
}

wire::Fault bad_access(const Hart &hart, int signal, const Registers &registers, uint64_t address) {
  Device &device = *hart.device;
  const std::optional<uint32_t> bits = device.memory.instruction_at(registers[REG_PC]);
  if (!bits)
    return {.cause = RVX_FAULT_FETCH, .address = registers[REG_PC]};
  const Instruction instruction{*bits};
  // For a misaligned atomic, Linux gives the pc in place of the address, with either signal.
  if (instruction.is_atomic() && instruction.rs1() != 0) {
    address = registers[instruction.rs1()];
    if (address % (1U << instruction.funct3()) != 0)
      return {.cause = RVX_FAULT_MISALIGNED, .address = address};
  }
  if (signal == SIGBUS)
    return {.cause = RVX_FAULT_MISALIGNED, .address = address};
  if (is_stack_overflow(hart, registers[REG_SP], address))
    return {.cause = RVX_FAULT_STACK_OVERFLOW, .address = address};
  if (!instruction.is_store())
    return {.cause = RVX_FAULT_LOAD, .address = address};
  const bool is_argument = address - reinterpret_cast<uint64_t>(device.arguments) < RVX_MAX_ARGUMENT_BYTES;
  return {.cause = is_argument || device.memory.is_read_only(address) ? RVX_FAULT_READ_ONLY : RVX_FAULT_STORE,
          .address = address};
}

wire::Fault bad_instruction(const Hart &hart, const Registers &registers) {
  const uint32_t bits = hart.device->memory.instruction_at(registers[REG_PC]).value_or(0);
  if (bits != wire::trapping_ecall || registers[register_a7] != RVX_ECALL_ABORT)
    return {.cause = RVX_FAULT_ILLEGAL_INSTRUCTION, .detail = {bits == wire::trapping_ecall ? wire::ecall : bits}};
  wire::Fault fault{.cause = RVX_FAULT_ABORT};
  std::copy_n(registers + REG_A0, std::size(fault.detail), fault.detail);
  return fault;
}

void record(Hart &hart, wire::Fault fault, uint64_t pc, uint64_t return_address) {
  Device &device = *hart.device;
  if (device.has_fault.exchange(true))
    return;
  fault.hart = hart.index;
  // A hart that was stopped between two groups was about to call the function.
  fault.pc = fault.cause == RVX_FAULT_TIMEOUT && !device.memory.instruction_at(pc) ? device.function : pc;
  fault.return_address = return_address;
  std::ranges::copy(hart.group, fault.group);
  device.fault = fault;
  stop_launch(device);
}

/// What ends the launch, or nothing if the kernel goes on.
std::optional<wire::Fault> serve(Hart &hart, const siginfo_t &signal, Registers &registers) {
  const auto address = reinterpret_cast<uint64_t>(signal.si_addr);
  switch (signal.si_signo) {
  case stop_signal: // it may have been meant for an earlier launch
    return hart.device->is_stopping ? std::optional(wire::Fault{.cause = RVX_FAULT_TIMEOUT}) : std::nullopt;
  case SIGTRAP:
    return wire::Fault{.cause = RVX_FAULT_BREAKPOINT};
  case SIGILL:
    if (answer_csr_access(hart, registers) || emulate(hart, registers))
      return {};
    return bad_instruction(hart, registers);
  default:
    if (signal.si_signo == SIGBUS && signal.si_code != BUS_ADRALN)
      quit("the machine has no memory left for a buffer");
    if (signal.si_signo == SIGSEGV && map_on_demand(hart, registers[REG_PC], address))
      return {};
    return bad_access(hart, signal.si_signo, registers, address);
  }
}

// It may lock and allocate, because it acts only when it has interrupted a kernel, which does neither.
void on_signal(int number, siginfo_t *signal, void *state) {
  ucontext_t &context = *static_cast<ucontext_t *>(state);
  Hart *hart = static_cast<Hart *>(context.uc_stack.ss_sp);
  if (!hart || !hart->in_kernel) {
    if (number == stop_signal)
      return;
    constexpr std::string_view last_words = "rvx-agent: it has crashed; a kernel may have written over its memory\n";
    [[maybe_unused]] const ssize_t written = write(STDERR_FILENO, last_words.data(), last_words.size());
    _exit(1);
  }
  // The C library needs its thread pointer. Returning from the handler gives the kernel its own again.
  __asm__ volatile("mv tp, %0" : : "r"(hart->saved.thread_pointer) : "memory");

  Registers &registers = context.uc_mcontext.__gregs;
  if (const std::optional<wire::Fault> fault = serve(*hart, *signal, registers)) {
    hart->in_kernel = false;
    record(*hart, *fault, registers[REG_PC], registers[REG_RA]);
    registers[REG_PC] = reinterpret_cast<uint64_t>(leave_guarded);
    registers[REG_A0] = reinterpret_cast<uint64_t>(&hart->saved);
  }
}

} // namespace

void install_trap_handlers() {
  struct sigaction action{};
  action.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_RESTART;
  action.sa_sigaction = on_signal;
  sigemptyset(&action.sa_mask);
  constexpr int signals[] = {SIGSEGV, SIGBUS, SIGILL, SIGTRAP, stop_signal};
  for (const int signal : signals)
    sigaddset(&action.sa_mask, signal);
  for (const int signal : signals)
    sigaction(signal, &action, nullptr);
}

void adopt_thread(Hart &hart) {
  hart.thread = pthread_self();
  const stack_t stack{.ss_sp = hart.signal_stack, .ss_size = sizeof hart.signal_stack};
  if (sigaltstack(&stack, nullptr) != 0)
    quit_with_errno("cannot give a hart a stack for signals");
}

// A hart sets `in_kernel` before it reads `is_stopping`. So either it sees the stop, or it gets the signal.
void stop_launch(Device &device) {
  device.is_stopping = true;
  for (const Hart *hart : device.harts)
    if (hart->in_kernel)
      pthread_kill(hart->thread, stop_signal);
}

void record_stop(Hart &hart) { record(hart, {.cause = RVX_FAULT_TIMEOUT}, 0, 0); }

} // namespace rvx::agent
