#include "launch/fault.h"

#include "trap.h"

namespace rvx::kmd::ring {

rvxFault decode_fault(const rvx_completion &completion, uint64_t function, const Workspace &workspace,
                      unsigned cores_per_cluster) {
  const rvx_trap &trap = completion.trap;
  const TrapPlace place{.is_below_stack = workspace.is_stack_overflow(trap),
                        .is_in_buffer = (trap.pte & RVX_PTE_VALID) && !workspace.maps_zero_page(trap.pte),
                        .is_in_dispatcher = workspace.is_dispatcher(trap.pc)};
  return decode_trap(trap, completion.outcome == RVX_OUTCOME_STOPPED, place, function, cores_per_cluster);
}

} // namespace rvx::kmd::ring
