// How the other harts come to help the leader with a launch.
#include "firmware.h"

enum {
  // Under an emulator a polling helper takes a core from the host's threads, so it gives up soon.
  HELPER_POLL_MICROSECONDS = 20,
  FINISH_POLL_MICROSECONDS = 50,
  // A launch shorter than this is over before waking a helper has paid.
  LONE_LAUNCH_MICROSECONDS = 100,
  REMEMBERED_FUNCTIONS = 61,
};

// The leader never waits for a helper to wake: one that comes after the door has closed has nothing to do.
static struct {
  uint64_t invitation; ///< the launch's number << DOOR_NUMBER_SHIFT, and the count of helpers that must come
  uint64_t door;       ///< the launch's number << DOOR_NUMBER_SHIFT, DOOR_OPEN, and the count of helpers inside
} team RVX_CACHE_LINE;

enum { DOOR_OPEN = 1 << 8, DOOR_NUMBER_SHIFT = 9, DOOR_HELPERS = DOOR_OPEN - 1 };

// For functions whose last launch was short: the most groups with which the next one should be short too.
static struct {
  uint64_t function, most_groups;
} short_launches[REMEMBERED_FUNCTIONS];

static unsigned uninvited; ///< the helpers that the running launch could use, while the leader works alone

static uint64_t launch_start(void) { return rings.completions[job.number % RVX_RING_SLOTS].time.start; }

static void invite(unsigned helpers, bool every_hart) {
  fence_release();
  STORE(team.door, job.number << DOOR_NUMBER_SHIFT | (every_hart ? helpers : DOOR_OPEN));
  fence_release();
  STORE(team.invitation, job.number << DOOR_NUMBER_SHIFT | (every_hart ? helpers : 0));
  fence();
  for (unsigned index = 1; index <= helpers; ++index)
    wake(index);
}

void gather_team(const struct rvx_command *command, unsigned helpers) {
  const struct rvx_launch *launch = &command->launch;
  const unsigned entry = launch->function % REMEMBERED_FUNCTIONS;
  const bool every_hart = command->flags & RVX_LAUNCH_EVERY_HART;
  if (!every_hart && short_launches[entry].function == launch->function &&
      launch->groups <= short_launches[entry].most_groups) {
    uninvited = helpers;
    set_alarm();
  } else {
    invite(helpers, every_hart);
  }
}

void check_lone_launch(uint64_t time) {
  if (uninvited != 0 && time - launch_start() < to_ticks(LONE_LAUNCH_MICROSECONDS)) {
    set_alarm();
  } else if (uninvited != 0) {
    invite(uninvited, false);
    uninvited = 0;
  }
}

void dismiss_team(const struct rvx_command *command) {
  uninvited = 0;
  uint64_t door = __atomic_and_fetch(&team.door, ~(uint64_t)DOOR_OPEN, __ATOMIC_ACQ_REL);
  for (; door & DOOR_HELPERS; door = LOAD(team.door))
    wait_for_change(0, &team.door, door, &harts[0].asleep, FINISH_POLL_MICROSECONDS);
  fence_acquire();

  const unsigned entry = command->launch.function % REMEMBERED_FUNCTIONS;
  short_launches[entry].function = command->launch.function;
  short_launches[entry].most_groups =
      command->launch.groups * (to_ticks(LONE_LAUNCH_MICROSECONDS) / (now() - launch_start() + 1));
}

static bool go_in(unsigned index, uint64_t invitation) {
  if (invitation & DOOR_HELPERS)
    return index <= (invitation & DOOR_HELPERS);
  uint64_t door = LOAD(team.door);
  while (index < LOAD(control.configuration.harts) && (door & ~(uint64_t)DOOR_HELPERS) == (invitation | DOOR_OPEN))
    if (__atomic_compare_exchange_n(&team.door, &door, door + 1, true, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE))
      return true;
  return false;
}

_Noreturn void help_with_launches(unsigned index) {
  for (uint64_t invitation = 0;;) {
    wait_for_change(index, &team.invitation, invitation, &harts[index].asleep, HELPER_POLL_MICROSECONDS);
    invitation = LOAD(team.invitation);
    if (!go_in(index, invitation))
      continue;
    fence_acquire();
    take_part(index, &rings.commands[job.number % RVX_RING_SLOTS]);
    if ((__atomic_sub_fetch(&team.door, 1, __ATOMIC_SEQ_CST) & (DOOR_OPEN | DOOR_HELPERS)) == 0)
      wake(0);
  }
}
