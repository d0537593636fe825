// Sleeping, waking, and what interrupts mean. They are taken as traps only while a kernel runs.
#include "firmware.h"

// A launch that outlasts this many ticks has a TLB that fits it.
enum { LONGEST_TLB_TICK_FACTOR = 256, POLLS_PER_CLOCK_READ = 64 };

static uint64_t tlb_tick_interval; // 0 while the timer is off
static uint64_t tlb_ticks;

bool tlb_ticks_are_on(void) { return tlb_tick_interval != 0; }

void restart_tlb_ticks(void) {
  if (tlb_tick_interval == control.configuration.tlb_tick)
    return;
  tlb_tick_interval = control.configuration.tlb_tick;
  platform_set_timer(tlb_tick_interval ? now() + tlb_tick_interval : UINT64_MAX);
}

/// An emulator may size its TLB only when that is flushed, and a kernel that outgrows it runs several times slower.
static void tick(void) {
  if (LOAD(control.asleep) || tlb_tick_interval == 0) {
    tlb_tick_interval = 0;
    platform_set_timer(UINT64_MAX);
    return;
  }
  if (tlb_tick_interval < LONGEST_TLB_TICK_FACTOR * control.configuration.tlb_tick)
    tlb_tick_interval += tlb_tick_interval / 2;
  platform_set_timer(now() + tlb_tick_interval);
  STORE(tlb_ticks, tlb_ticks + 1);
  interrupt_busy_harts();
}

static void answer_doorbell(void) {
  platform_clear_doorbell();
  fence();
  if (job.number > control.completed && LOAD(control.stop_through) >= job.number)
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
  if (pending & INTERRUPT_TIMER)
    tick();
  fence();
  if (harts[index].tlb_ticks != LOAD(tlb_ticks) && control.tlb[index].epoch != UINT64_MAX) {
    harts[index].tlb_ticks = LOAD(tlb_ticks);
    flush_tlb();
  }
}

static bool poll_for_change(const uint64_t *word, uint64_t old, uint64_t microseconds) {
  for (uint64_t deadline = 0;;) {
    for (int i = 0; i < POLLS_PER_CLOCK_READ; ++i)
      if (LOAD(*word) != old)
        return true;
    const uint64_t time = now();
    if (deadline == 0)
      deadline = time + microseconds * control.identity.timer_hz / 1000000;
    else if (time >= deadline)
      return false;
  }
}

void wait_for_change(unsigned index, const uint64_t *word, uint64_t old, uint64_t *asleep, uint64_t poll_microseconds) {
  if (poll_for_change(word, old, poll_microseconds))
    return;
  for (;;) {
    STORE(*asleep, 1);
    fence();
    if (LOAD(*word) != old)
      break;
    wait_for_interrupt();
    serve_interrupts(index);
  }
  STORE(*asleep, 0);
}

void wake(unsigned index) {
  if (LOAD(harts[index].asleep) && __atomic_exchange_n(&harts[index].asleep, 0, __ATOMIC_ACQ_REL))
    platform_interrupt_hart(index);
}

void interrupt_busy_harts(void) {
  fence();
  const unsigned self = platform_hart_index();
  for (unsigned index = 0; index < control.configuration.harts; ++index)
    if (index != self && LOAD(control.tlb[index].epoch) != UINT64_MAX)
      platform_interrupt_hart(index);
}
