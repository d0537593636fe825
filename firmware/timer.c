#include "timer.h"

#include "ipi.h"
#include "platform.h"
#include "state.h"

enum { ALARM_MICROSECONDS = 1000, LONGEST_TLB_TICK_FACTOR = 1024 };

// Deadlines are 0 while they are off.
static uint64_t alarm_deadline, tlb_deadline, tlb_interval;
static uint64_t tlb_ticks;

static void set_timer(void) {
  const uint64_t alarm = alarm_deadline ? alarm_deadline : UINT64_MAX, tlb = tlb_deadline ? tlb_deadline : UINT64_MAX;
  platform_set_timer(alarm < tlb ? alarm : tlb);
}

void set_alarm(void) {
  if (alarm_deadline != 0)
    return;
  alarm_deadline = now() + to_ticks(ALARM_MICROSECONDS);
  set_timer();
}

void start_tlb_ticks(bool restart) {
  if (control.configuration.tlb_tick == 0 ||
      (tlb_deadline != 0 && (!restart || tlb_interval == control.configuration.tlb_tick)))
    return;
  tlb_interval = control.configuration.tlb_tick;
  tlb_deadline = now() + tlb_interval;
  set_timer();
}

/// An emulator may size its TLB only when that is flushed, and a kernel that outgrows it runs many times slower.
static void tick_tlbs(uint64_t time) {
  if (tlb_interval < LONGEST_TLB_TICK_FACTOR * control.configuration.tlb_tick)
    tlb_interval += tlb_interval / 2;
  tlb_deadline = LOAD(control.asleep) || control.configuration.tlb_tick == 0 ? 0 : time + tlb_interval;
  STORE(tlb_ticks, tlb_ticks + 1);
  interrupt_busy_harts();
}

bool serve_timer(void) {
  const uint64_t time = now();
  if (tlb_deadline != 0 && time >= tlb_deadline)
    tick_tlbs(time);
  const bool alarm = alarm_deadline != 0 && time >= alarm_deadline;
  if (alarm)
    alarm_deadline = 0;
  set_timer();
  return alarm;
}

void follow_tlb_ticks(unsigned index) {
  if (harts[index].tlb_ticks == LOAD(tlb_ticks) || control.tlb[index].epoch == HART_IDLE)
    return;
  harts[index].tlb_ticks = LOAD(tlb_ticks);
  flush_tlb();
}
