// How the other harts join hart 0 in a launch. Hart 0 never waits for a helper to wake up. It opens the launch, runs
// work-groups itself, closes the launch, and then waits only for the helpers that have joined. One that wakes later
// finds the launch closed. Nothing here waits; launch.c does that.
#ifndef RVX_FIRMWARE_HELPERS_H
#define RVX_FIRMWARE_HELPERS_H

#include "state.h"

/// Both words have the launch's number from this bit up, and a count of helpers in their lowest bits.
enum { LAUNCH_NUMBER_SHIFT = 9, BARRIER_OPEN = 1 << 8, HELPER_COUNT_MASK = BARRIER_OPEN - 1 };

extern struct helper_words {
  /// Helpers watch this for a new launch. Its count is of those that must take part, or 0 if any may.
  uint64_t request;
  /// Its count is of the helpers that have joined, or must, and have not left. More may join while BARRIER_OPEN is set.
  uint64_t barrier;
} helper_words;

static inline bool has_helpers(uint64_t word) { return (word & HELPER_COUNT_MASK) != 0; }

// For hart 0.

/// Wakes harts 1 to `helpers`. If the launch is likely to be short, it leaves that to check_solo_launch().
void open_to_helpers(const struct rvx_command *command, unsigned helpers);
/// Called when the alarm goes off. Wakes the helpers if a launch that was expected to be short is not.
void check_solo_launch(void);
/// Returns the barrier word.
uint64_t close_to_helpers(void);
/// Notes how long the running launch took, to predict the next one of its function.
void remember_duration(const struct rvx_launch *launch);

// For helpers.

/// Returns false if the hart is too late or not wanted.
bool join_launch(unsigned index, uint64_t request);
void leave_launch(void);

#endif
