#include "trap.h"

#include <algorithm>
#include <iterator>

namespace rvx::kmd {
namespace {

constexpr int ecall_number_register = 7; // a7

// The values of mcause.
enum Exception : uint64_t {
  FetchMisaligned = 0,
  FetchAccess = 1,
  Breakpoint = 3,
  LoadMisaligned = 4,
  LoadAccess = 5,
  StoreMisaligned = 6,
  StoreAccess = 7,
  UserCall = 8,
  MachineCall = 11,
  FetchPage = 12,
  LoadPage = 13,
  StorePage = 15,
};

rvxFaultCause cause_of(const rvx_trap &trap, TrapPlace place) {
  switch (trap.mcause) {
  case FetchMisaligned:
  case FetchAccess:
  case FetchPage:
    return RVX_FAULT_FETCH;
  case LoadAccess:
  case LoadPage:
    return place.is_below_stack ? RVX_FAULT_STACK_OVERFLOW : RVX_FAULT_LOAD;
  case StoreAccess:
  case StorePage:
    if (place.is_below_stack)
      return RVX_FAULT_STACK_OVERFLOW;
    return place.is_in_buffer ? RVX_FAULT_READ_ONLY : RVX_FAULT_STORE;
  case LoadMisaligned:
  case StoreMisaligned:
    return RVX_FAULT_MISALIGNED;
  case Breakpoint:
    return RVX_FAULT_BREAKPOINT;
  case UserCall:
  case MachineCall:
    return trap.a[ecall_number_register] == RVX_ECALL_ABORT ? RVX_FAULT_ABORT : RVX_FAULT_ILLEGAL_INSTRUCTION;
  default:
    return RVX_FAULT_ILLEGAL_INSTRUCTION;
  }
}

bool has_address(rvxFaultCause cause) {
  return cause != RVX_FAULT_ILLEGAL_INSTRUCTION && cause != RVX_FAULT_BREAKPOINT && cause != RVX_FAULT_ABORT &&
         cause != RVX_FAULT_TIMEOUT;
}

} // namespace

rvxFault decode_trap(const rvx_trap &trap, bool was_stopped, TrapPlace place, uint64_t function,
                     unsigned cores_per_cluster) {
  rvxFault fault{.cause = was_stopped ? RVX_FAULT_TIMEOUT : cause_of(trap, place),
                 .cluster = static_cast<uint32_t>(trap.hart / cores_per_cluster),
                 .core = static_cast<uint32_t>(trap.hart % cores_per_cluster),
                 .pc = trap.pc,
                 .return_address = trap.ra};
  // A hart that was stopped between two groups was about to call the function.
  if (fault.cause == RVX_FAULT_TIMEOUT && (trap.pc == 0 || place.is_in_dispatcher))
    fault.pc = function;
  if (has_address(fault.cause))
    fault.address = trap.mtval;
  std::ranges::copy(trap.group, fault.group);
  if (fault.cause == RVX_FAULT_ABORT)
    std::copy_n(trap.a, std::size(fault.detail), fault.detail);
  if (fault.cause == RVX_FAULT_ILLEGAL_INSTRUCTION)
    fault.detail[0] = trap.mtval;
  return fault;
}

} // namespace rvx::kmd
