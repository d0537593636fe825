// One launch: setting it up, and a hart's part in it.
#include "firmware.h"
#include "offsets.h"

#include <stddef.h>

_Static_assert(offsetof(struct rvx_dispatch_hart, context.num_groups[0]) == DISPATCH_NUM_GROUPS_X, "offsets.h");
_Static_assert(offsetof(struct rvx_dispatch_hart, context.num_groups[1]) == DISPATCH_NUM_GROUPS_Y, "offsets.h");
_Static_assert(offsetof(struct rvx_dispatch_hart, group[0]) == DISPATCH_GROUP_X, "offsets.h");
_Static_assert(offsetof(struct rvx_dispatch_hart, group[1]) == DISPATCH_GROUP_Y, "offsets.h");
_Static_assert(offsetof(struct rvx_dispatch_hart, group[2]) == DISPATCH_GROUP_Z, "offsets.h");

struct job job RVX_CACHE_LINE;

// A run of launches from one context.
static struct {
  uint64_t number, context;
} turn;

void end_turn(void) { turn.context = 0; }

void stop_launch(void) {
  STORE(job.stopping, 1);
  interrupt_busy_harts();
}

bool take_blame(unsigned index, enum rvx_outcome outcome) {
  harts[index].turn = 0; // its registers may be in any state
  if (__atomic_exchange_n(&job.blamed, 1, __ATOMIC_ACQ_REL))
    return false;
  struct rvx_completion *completion = &rings.completions[job.number % RVX_RING_SLOTS];
  completion->outcome = outcome;
  for (volatile uint64_t *word = (uint64_t *)&completion->trap; word < (uint64_t *)(&completion->trap + 1); ++word)
    *word = 0;
  completion->trap.hart = index;
  return true;
}

static void enter_context(unsigned index, const struct rvx_launch *launch) {
  // A trap from a kernel leaves both fields as they are set here.
  CSR_SET(mstatus, MSTATUS_MPIE);
  if (control.configuration.paging) {
    CSR_CLEAR(mstatus, MSTATUS_MPP);
    CSR_WRITE(satp, launch->satp);
  } else {
    CSR_SET(mstatus, MSTATUS_MPP);
  }
  if (control.identity.misa & MISA_F)
    clear_float_registers();
  if (control.identity.vlen != 0)
    clear_vector_registers();
  clear_integer_registers();
  harts[index].turn = turn.number;
}

/// Says that the hart is busy before it looks at the epoch, so that the host sees the one or the hart the other.
static void prepare_hart(unsigned index, const struct rvx_launch *launch) {
  STORE(control.tlb[index].epoch, harts[index].epoch);
  fence();
  const bool new_turn = harts[index].turn != turn.number;
  if (new_turn)
    enter_context(index, launch);
  if (new_turn || harts[index].epoch != LOAD(control.mapping_epoch))
    refresh_mappings(index);
}

static void run_groups(unsigned index, const struct rvx_launch *launch, uint64_t first_group) {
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
  // Rounding to nearest. With the inexact flag already set, an emulator can use the host's floating point.
  if (control.identity.misa & MISA_F)
    CSR_WRITE(0x003, FFLAGS_INEXACT); // fcsr

  struct rvx_dispatch_area *area = (struct rvx_dispatch_area *)configuration->dispatch.address;
  CSR_WRITE(mepc, configuration->dispatcher);
  enter_kernel(launch->function, configuration->arguments.address, (uint64_t)&area->harts[index],
               (uint64_t)&area->next_group, launch->groups, launch->chunk, first_group,
               configuration->hart[index].stack_top);
}

void take_part(unsigned index, const struct rvx_command *command) {
  const struct rvx_launch *launch = &command->launch;
  struct rvx_time_span *span = &rings.hart_times[job.number % RVX_RING_SLOTS][index];
  const bool timed = command->flags & RVX_LAUNCH_TIME_HARTS;
  prepare_hart(index, launch);
  const uint64_t first_group = index == 0 || (command->flags & RVX_LAUNCH_EVERY_HART)
                                   ? index * launch->chunk
                                   : __atomic_fetch_add(&dispatch_area()->next_group, launch->chunk, __ATOMIC_RELAXED);
  if (first_group < launch->groups && LOAD(job.stopping)) {
    take_blame(index, RVX_OUTCOME_STOPPED);
  } else if (first_group < launch->groups) {
    if (timed)
      span->start = now();
    MARK(RVX_MARK_COUNT);
    run_groups(index, launch, first_group);
    MARK(RVX_MARK_WAIT);
    if (timed)
      span->end = now();
  }
  MARK(RVX_MARK_PUBLISH);
  STORE(control.tlb[index].epoch, UINT64_MAX);
}

static bool is_skipped(const struct rvx_command *command) {
  const uint64_t after = command->launch.after;
  return (command->flags & RVX_LAUNCH_SKIP) ||
         (after != 0 && rings.completions[after % RVX_RING_SLOTS].outcome != RVX_OUTCOME_SUCCESS);
}

void run_launch(uint64_t number) {
  const struct rvx_command *command = &rings.commands[number % RVX_RING_SLOTS];
  const struct rvx_launch *launch = &command->launch;
  if (is_skipped(command)) {
    rings.completions[number % RVX_RING_SLOTS].outcome = RVX_OUTCOME_SKIPPED;
    return;
  }
  if (launch->context != turn.context) {
    wipe_shared_memory();
    turn.context = launch->context;
    ++turn.number;
  }
  start_tlb_ticks(harts[0].turn != turn.number || harts[0].epoch != LOAD(control.mapping_epoch));

  MARK(RVX_MARK_COUNT);
  job = (struct job){.number = number, .stopping = LOAD(control.stop_through) >= number};
  const uint64_t *from = &rings.arguments[launch->argument_offset / 8], *end = from + launch->argument_bytes / 8;
  for (volatile uint64_t *to = (uint64_t *)control.configuration.arguments.physical; from != end;)
    *to++ = *from++;
  const unsigned helpers =
      (launch->groups < control.configuration.harts ? launch->groups : control.configuration.harts) - 1;
  const bool every_hart = command->flags & RVX_LAUNCH_EVERY_HART;
  dispatch_area()->next_group = (every_hart ? helpers + 1 : 1) * launch->chunk;
  MARK(RVX_MARK_WAIT);

  if (helpers != 0)
    gather_team(command, helpers);
  take_part(0, command);
  if (helpers != 0)
    dismiss_team(command);
}
