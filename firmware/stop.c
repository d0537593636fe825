#include "stop.h"

#include "ipi.h"

void stop_launch(void) {
  STORE(running.stopping, 1);
  interrupt_busy_harts();
}

bool claim_trap_record(unsigned index, enum rvx_outcome outcome) {
  harts[index].context_epoch = 0; // its registers may be in any state
  if (__atomic_exchange_n(&running.failure_recorded, 1, __ATOMIC_ACQ_REL))
    return false;
  struct rvx_completion *completion = running_completion();
  completion->outcome = outcome;
  for (volatile uint64_t *word = (uint64_t *)&completion->trap; word < (uint64_t *)(&completion->trap + 1); ++word)
    *word = 0;
  completion->trap.hart = index;
  return true;
}
