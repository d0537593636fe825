#include "ipi.h"

#include "platform.h"
#include "state.h"

void wake(unsigned index) {
  if (LOAD(harts[index].asleep) && __atomic_exchange_n(&harts[index].asleep, 0, __ATOMIC_ACQ_REL))
    platform_interrupt_hart(index);
}

void interrupt_busy_harts(void) {
  fence();
  const unsigned self = platform_hart_index();
  for (unsigned index = 0; index < control.configuration.harts; ++index)
    if (index != self && LOAD(control.tlb[index].epoch) != HART_IDLE)
      platform_interrupt_hart(index);
}
