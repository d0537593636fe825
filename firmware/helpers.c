#include "helpers.h"

#include "ipi.h"
#include "timer.h"

enum {
  // A launch shorter than this is over before a helper that is woken for it can do any work.
  SOLO_LAUNCH_MICROSECONDS = 100,
  REMEMBERED_FUNCTIONS = 61, // a prime, since functions have aligned addresses
};

struct helper_words helper_words RVX_CACHE_LINE;

// For functions whose last launch was short: the most groups with which the next one should be short too.
static struct {
  uint64_t function, most_groups;
} short_launches[REMEMBERED_FUNCTIONS];

static unsigned helpers_held_back; ///< those that the running launch could use, while hart 0 runs it alone

static uint64_t elapsed_ticks(void) { return now() - running_completion()->time.start; }

static void request_help(unsigned helpers, bool every_hart) {
  const uint64_t launch = running.number << LAUNCH_NUMBER_SHIFT;
  fence_release();
  STORE(helper_words.barrier, launch | (every_hart ? helpers : BARRIER_OPEN));
  fence_release();
  STORE(helper_words.request, launch | (every_hart ? helpers : 0));
  fence();
  for (unsigned index = 1; index <= helpers; ++index)
    wake(index);
}

void open_to_helpers(const struct rvx_command *command, unsigned helpers) {
  const struct rvx_launch *launch = &command->launch;
  const unsigned entry = launch->function % REMEMBERED_FUNCTIONS;
  const bool every_hart = command->flags & RVX_LAUNCH_EVERY_HART;
  if (!every_hart && short_launches[entry].function == launch->function &&
      launch->groups <= short_launches[entry].most_groups) {
    helpers_held_back = helpers;
    set_alarm();
  } else {
    request_help(helpers, every_hart);
  }
}

void check_solo_launch(void) {
  if (helpers_held_back == 0)
    return;
  // The alarm may have been set for an earlier launch.
  if (elapsed_ticks() < to_ticks(SOLO_LAUNCH_MICROSECONDS)) {
    set_alarm();
  } else {
    request_help(helpers_held_back, false);
    helpers_held_back = 0;
  }
}

uint64_t close_to_helpers(void) {
  helpers_held_back = 0;
  return __atomic_and_fetch(&helper_words.barrier, ~(uint64_t)BARRIER_OPEN, __ATOMIC_ACQ_REL);
}

void remember_duration(const struct rvx_launch *launch) {
  const unsigned entry = launch->function % REMEMBERED_FUNCTIONS;
  short_launches[entry].function = launch->function;
  short_launches[entry].most_groups = launch->groups * (to_ticks(SOLO_LAUNCH_MICROSECONDS) / (elapsed_ticks() + 1));
}

bool join_launch(unsigned index, uint64_t request) {
  if (has_helpers(request)) // hart 0 has counted them in already
    return index <= (request & HELPER_COUNT_MASK);
  uint64_t barrier = LOAD(helper_words.barrier);
  while (index < LOAD(control.configuration.harts) &&
         (barrier & ~(uint64_t)HELPER_COUNT_MASK) == (request | BARRIER_OPEN))
    if (__atomic_compare_exchange_n(&helper_words.barrier, &barrier, barrier + 1, true, __ATOMIC_ACQ_REL,
                                    __ATOMIC_ACQUIRE))
      return true;
  return false;
}

void leave_launch(void) {
  const uint64_t barrier = __atomic_sub_fetch(&helper_words.barrier, 1, __ATOMIC_SEQ_CST);
  if ((barrier & (BARRIER_OPEN | HELPER_COUNT_MASK)) == 0) // the last one out of a closed launch
    wake(0);
}
