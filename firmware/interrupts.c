#include "interrupts.h"

#include "helpers.h"
#include "ipi.h"
#include "mailbox.h"
#include "platform.h"
#include "stop.h"
#include "timer.h"

enum { POLLS_PER_CLOCK_READ = 64 };

static void answer_doorbell(void) {
  platform_clear_doorbell();
  fence();
  serve_mailbox();
  if (running.number > control.completed && LOAD(control.stop_through) >= running.number)
    stop_launch();
  else
    interrupt_busy_harts(); // the host may be waiting for their TLBs
}

void serve_interrupts(unsigned index) {
  const uint64_t pending = CSR_READ(mip) & CSR_READ(mie);
  if (pending & INTERRUPT_SOFTWARE)
    platform_clear_interrupt(index);
  if (pending & INTERRUPT_EXTERNAL)
    answer_doorbell();
  if ((pending & INTERRUPT_TIMER) && serve_timer())
    check_solo_launch();
  fence();
  follow_tlb_ticks(index);
}

static bool poll_for_change(const uint64_t *word, uint64_t old, uint64_t microseconds) {
  for (uint64_t deadline = 0;;) {
    for (int i = 0; i < POLLS_PER_CLOCK_READ; ++i)
      if (LOAD(*word) != old)
        return true;
    const uint64_t time = now();
    if (deadline == 0)
      deadline = time + to_ticks(microseconds);
    else if (time >= deadline)
      return false;
  }
}

bool wait_for_change(unsigned index, const uint64_t *word, uint64_t old, uint64_t *asleep, uint64_t poll_microseconds) {
  if (poll_for_change(word, old, poll_microseconds))
    return true;
  for (;;) {
    STORE(*asleep, 1);
    fence();
    if (LOAD(*word) != old)
      break;
    wait_for_interrupt();
    serve_interrupts(index);
  }
  STORE(*asleep, 0);
  return false;
}
