// Boot, and hart 0's loop over the command ring.
#include "hart_setup.h"
#include "interrupts.h"
#include "ipi.h"
#include "launch.h"
#include "mailbox.h"
#include "memory.h"
#include "platform.h"
#include "state.h"

// The long poll keeps hart 0 awake for a host that waits for each launch before it sends the next.
enum { LONG_POLL_MICROSECONDS = 200, SHORT_POLL_MICROSECONDS = 10, MISSES_PER_LONG_POLL = 8 };

/// Stores each word back in place, because QEMU notices new code only when one of its own harts writes it.
/// `rvx debug` sets a breakpoint on this function by its name.
static void sync_code(uint64_t physical, uint64_t bytes) {
  for (uint64_t *word = (uint64_t *)physical; word < (uint64_t *)(physical + bytes); ++word)
    __asm__ volatile("amoor.d zero, zero, %0" : "+A"(*word));
}

static void configure(void) {
  forget_touched_pages();
  forget_context();
}

static void run_command(uint64_t number) {
  const struct rvx_command *command = &rings.commands[number % RVX_RING_SLOTS];
  struct rvx_completion *completion = &rings.completions[number % RVX_RING_SLOTS];
  completion->outcome = RVX_OUTCOME_SUCCESS;
  completion->time.start = now();
  if (command->kind == RVX_COMMAND_LAUNCH)
    run_launch(number);
  else if (command->kind == RVX_COMMAND_SYNC_CODE)
    sync_code(command->code.physical, command->code.bytes);
  else if (command->kind == RVX_COMMAND_CONFIGURE)
    configure();
  else
    completion->outcome = RVX_OUTCOME_UNKNOWN_COMMAND;
  completion->time.end = now();
}

/// Under an emulator, polling may keep the host thread that we wait for off its core. So once a poll has ended without
/// a command, most of the next ones are short.
static void wait_for_command(uint64_t number) {
  static unsigned misses;
  uint64_t microseconds = misses % MISSES_PER_LONG_POLL == 0 ? LONG_POLL_MICROSECONDS : SHORT_POLL_MICROSECONDS;
  if (host_uses_mailbox())
    microseconds = 0;
  misses = wait_for_change(0, &control.submitted, number - 1, &control.asleep, microseconds) ? 0 : misses + 1;
}

static _Noreturn void serve_commands(void) {
  for (uint64_t number = 1;; ++number) {
    if (LOAD(control.submitted) < number)
      wait_for_command(number);
    fence_acquire();
    run_command(number);
    publish_completion(number);
    fence_release();
    STORE(control.completed, number);
    publish_status();
    fence();
    if (LOAD(control.interrupt_at) == number || host_uses_mailbox())
      platform_interrupt_host();
  }
}

/// Each hart comes here from start.S.
_Noreturn void boot(unsigned index, const struct rvx_header *header) {
  set_up_hart(index);
  STORE(control.tlb[index].epoch, HART_IDLE);
  STORE(harts[index].asleep, 1);
  fence();
  if (index == 0) {
    control.identity.physical_base = (uint64_t)header;
    control.identity.timer_hz = platform_timer_hz();
    platform_set_timer(UINT64_MAX);
    platform_open_doorbell();
    open_mailbox(header);
  }
  CSR_WRITE(mie, index == 0 ? INTERRUPT_SOFTWARE | INTERRUPT_TIMER | INTERRUPT_EXTERNAL : INTERRUPT_SOFTWARE);

  // Harts come online in order, each waking the next, so that no hart spins for another.
  while (LOAD(control.harts_online) != index) {
    wait_for_interrupt();
    platform_clear_interrupt(index);
    fence();
  }
  fence_release();
  STORE(control.harts_online, index + 1);
  publish_status();
  fence();
  if (index + 1 < RVX_MAX_HARTS)
    wake(index + 1);
  platform_interrupt_host();

  if (index == 0)
    serve_commands();
  help_with_launches(index);
}
