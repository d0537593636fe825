#include "launch.h"

#include "csrs.h"
#include "helpers.h"
#include "interrupts.h"
#include "memory.h"
#include "offsets.h"
#include "platform.h"
#include "stop.h"
#include "suspend.h"
#include "switch.h"
#include "timer.h"

#include <stddef.h>

_Static_assert(offsetof(struct rvx_dispatch_hart, context.num_groups[0]) == DISPATCH_NUM_GROUPS_X, "offsets.h");
_Static_assert(offsetof(struct rvx_dispatch_hart, context.num_groups[1]) == DISPATCH_NUM_GROUPS_Y, "offsets.h");
_Static_assert(offsetof(struct rvx_dispatch_hart, group[0]) == DISPATCH_GROUP_X, "offsets.h");
_Static_assert(offsetof(struct rvx_dispatch_hart, group[1]) == DISPATCH_GROUP_Y, "offsets.h");
_Static_assert(offsetof(struct rvx_dispatch_hart, group[2]) == DISPATCH_GROUP_Z, "offsets.h");
_Static_assert(offsetof(struct rvx_dispatch_hart, stride) == DISPATCH_STRIDE, "offsets.h");

/// Tells a cost counter where the hart is. The jumps make the hint a translation block of its own.
#define MARK(number) __asm__ volatile("j 1f\n1: slti zero, zero, %0\nj 2f\n2:" : : "i"(number) : "memory")

// Under an emulator a hart that polls takes a core from the host's threads, so it soon sleeps instead.
enum { HELPER_POLL_MICROSECONDS = 20, FINISH_POLL_MICROSECONDS = 50 };

// The context of the last launch. The epoch grows whenever that changes, which tells each hart to drop what it holds.
static struct {
  uint64_t epoch, id;
} last_context;

__attribute__((weak)) void platform_finish_dma(void) {}

void forget_context(void) { last_context.id = 0; }

static void enter_context(unsigned index, const struct rvx_launch *launch) {
  reset_csrs(index);
  CSR_CLEAR(mstatus, MSTATUS_MPV); // a reset leaves it undefined, and a kernel must not run as a guest
  // A trap from a kernel leaves both fields as they are set here.
  CSR_SET(mstatus, MSTATUS_MPIE);
  if (control.configuration.paging) {
    CSR_CLEAR(mstatus, MSTATUS_MPP);
    CSR_WRITE(satp, launch->satp);
  } else {
    CSR_SET(mstatus, MSTATUS_MPP);
  }
  wipe_scratchpad(index);
  if (control.identity.misa & MISA_F)
    clear_float_registers();
  if (control.identity.vlen != 0)
    clear_vector_registers();
  clear_integer_registers();
  harts[index].context_epoch = last_context.epoch;
}

/// The hart marks itself busy before it reads the mapping epoch. So if the host unmaps memory at this moment, either
/// the host sees a busy hart and waits for its flush, or the hart sees the new epoch and flushes now.
static void prepare_hart(unsigned index, const struct rvx_launch *launch) {
  STORE(control.tlb[index].epoch, harts[index].mapping_epoch);
  fence();
  const bool new_context = harts[index].context_epoch != last_context.epoch;
  if (new_context)
    enter_context(index, launch);
  if (new_context || harts[index].mapping_epoch != LOAD(control.mapping_epoch))
    refresh_mappings(index);
}

/// Sets up how the hart claims the chunks after its first, and returns where the kernel sees the counter for that.
static uint64_t prepare_claims(unsigned index, const struct rvx_command *command, uint64_t first_group) {
  struct rvx_dispatch_area *seen = (struct rvx_dispatch_area *)control.configuration.dispatch.address;
  struct rvx_dispatch_hart *hart = &dispatch_area()->harts[index];
  const bool in_turn = command->flags & RVX_LAUNCH_IN_TURN;
  hart->stride = command->launch.chunk * (in_turn ? control.configuration.harts : 1);
  hart->next_group = first_group + hart->stride;
  return (uint64_t)(in_turn ? &seen->harts[index].next_group : &seen->next_group);
}

/// Starts with `first_group`, or else goes on with the `saved` registers.
static void run_groups(unsigned index, const struct rvx_launch *launch, uint64_t counter, uint64_t first_group,
                       const uint64_t *saved) {
  const struct rvx_configuration *configuration = &control.configuration;
  struct rvx_group_context *context = &dispatch_area()->harts[index].context;
#pragma GCC unroll 3
  for (int i = 0; i < 3; ++i) {
    context->num_groups[i] = launch->num_groups[i];
    context->local_size[i] = launch->local_size[i];
    context->global_offset[i] = launch->global_offset[i];
  }
  context->work_dim = launch->work_dim;
  context->local_memory = configuration->hart[index].local_memory;
  if (saved) {
    resume_kernel(saved);
    return;
  }
  // Rounding to nearest. With the inexact flag already set, an emulator can use the host's floating point.
  if (control.identity.misa & MISA_F)
    CSR_WRITE(CSR_FCSR, FFLAGS_INEXACT);

  struct rvx_dispatch_area *area = (struct rvx_dispatch_area *)configuration->dispatch.address;
  CSR_WRITE(mepc, configuration->dispatcher);
  enter_kernel(launch->function, configuration->arguments.address, (uint64_t)&area->harts[index], counter,
               launch->groups, launch->chunk, first_group, configuration->hart[index].stack_top);
}

static uint64_t claim_first_group(unsigned index, const struct rvx_command *command) {
  const bool is_reserved =
      !(command->flags & RVX_LAUNCH_RESUME) && (index == 0 || (command->flags & RVX_LAUNCH_EVERY_HART));
  return is_reserved ? index * command->launch.chunk
                     : __atomic_fetch_add(&dispatch_area()->next_group, command->launch.chunk, __ATOMIC_RELAXED);
}

static void run_on_hart(unsigned index, const struct rvx_command *command) {
  const struct rvx_launch *launch = &command->launch;
  struct rvx_time_span *span = &rings.hart_times[running.number % RVX_RING_SLOTS][index];
  const bool timed = command->flags & RVX_LAUNCH_TIME_HARTS;
  prepare_hart(index, launch);
  const uint64_t *saved = restore_hart(index, launch);
  const uint64_t first_group = saved ? 0 : claim_first_group(index, command);
  if (first_group < launch->groups && LOAD(running.stopping) && !launch->save_area) {
    claim_trap_record(index, RVX_OUTCOME_STOPPED);
  } else if (first_group < launch->groups) {
    // A stop that came before this hart was busy has sent it no interrupt. The trap is what saves its groups.
    if (launch->save_area && LOAD(running.stopping))
      platform_interrupt_hart(index);
    const uint64_t counter = prepare_claims(index, command, first_group);
    if (timed)
      span->start = now();
    MARK(RVX_MARK_COUNT);
    run_groups(index, launch, counter, first_group, saved);
    MARK(RVX_MARK_WAIT);
    allow_another_trap();
    if (timed)
      span->end = now();
  }
  platform_finish_dma();
  MARK(RVX_MARK_PUBLISH);
  STORE(control.tlb[index].epoch, HART_IDLE);
}

static bool is_skipped(const struct rvx_command *command) {
  const uint64_t after = command->launch.after;
  return (command->flags & RVX_LAUNCH_SKIP) ||
         (after != 0 && rings.completions[after % RVX_RING_SLOTS].outcome != RVX_OUTCOME_SUCCESS);
}

static void wait_for_helpers(void) {
  for (uint64_t barrier = close_to_helpers(); has_helpers(barrier); barrier = LOAD(helper_words.barrier))
    wait_for_change(0, &helper_words.barrier, barrier, &harts[0].asleep, FINISH_POLL_MICROSECONDS);
  fence_acquire();
}

void run_launch(uint64_t number) {
  const struct rvx_command *command = &rings.commands[number % RVX_RING_SLOTS];
  const struct rvx_launch *launch = &command->launch;
  if (is_skipped(command)) {
    rings.completions[number % RVX_RING_SLOTS].outcome = RVX_OUTCOME_SKIPPED;
    return;
  }
  if (launch->context != last_context.id) {
    wipe_shared_memory();
    last_context.id = launch->context;
    ++last_context.epoch;
  }
  start_tlb_ticks(harts[0].context_epoch != last_context.epoch ||
                  harts[0].mapping_epoch != LOAD(control.mapping_epoch));

  MARK(RVX_MARK_COUNT);
  running = (struct running_launch){.number = number, .stopping = LOAD(control.stop_through) >= number};
  const uint64_t *from = &rings.arguments[launch->argument_offset / 8], *end = from + launch->argument_bytes / 8;
  for (volatile uint64_t *to = (uint64_t *)control.configuration.arguments.physical; from != end;)
    *to++ = *from++;
  // Any hart may have joined a launch of several groups, and so have one to resume.
  const bool has_few_groups =
      launch->groups < control.configuration.harts && !((command->flags & RVX_LAUNCH_RESUME) && launch->groups > 1);
  const unsigned helpers = (has_few_groups ? launch->groups : control.configuration.harts) - 1;
  const bool every_hart = command->flags & RVX_LAUNCH_EVERY_HART;
  dispatch_area()->next_group = (every_hart ? helpers + 1 : 1) * launch->chunk;
  MARK(RVX_MARK_WAIT);
  open_save_area(command);

  if (helpers != 0)
    open_to_helpers(command, helpers);
  run_on_hart(0, command);
  if (helpers != 0) {
    wait_for_helpers();
    remember_duration(launch);
  }
  close_save_area(launch);
}

_Noreturn void help_with_launches(unsigned index) {
  for (uint64_t request = 0;;) {
    wait_for_change(index, &helper_words.request, request, &harts[index].asleep, HELPER_POLL_MICROSECONDS);
    request = LOAD(helper_words.request);
    if (!join_launch(index, request))
      continue;
    fence_acquire();
    run_on_hart(index, &rings.commands[running.number % RVX_RING_SLOTS]);
    leave_launch();
  }
}
