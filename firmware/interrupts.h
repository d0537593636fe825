// Serving interrupts, and sleeping until one comes. They are taken as traps only while a kernel runs.
#ifndef RVX_FIRMWARE_INTERRUPTS_H
#define RVX_FIRMWARE_INTERRUPTS_H

#include <stdbool.h>
#include <stdint.h>

void serve_interrupts(unsigned index);

/// Polls until `word` differs from `old`, and then sleeps with `asleep` set. Returns whether polling was enough.
bool wait_for_change(unsigned index, const uint64_t *word, uint64_t old, uint64_t *asleep, uint64_t poll_microseconds);

#endif
