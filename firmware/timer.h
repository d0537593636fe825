// Hart 0's timer, which serves an alarm and the TLB ticks. Setting it is slow under an emulator, so neither of the two
// does that for each launch.
#ifndef RVX_FIRMWARE_TIMER_H
#define RVX_FIRMWARE_TIMER_H

#include <stdbool.h>

/// Makes the alarm go off within a millisecond.
void set_alarm(void);

/// Starts the ticks if they are off. With `restart`, their interval also goes back to the shortest.
void start_tlb_ticks(bool restart);

/// Returns whether the alarm went off.
bool serve_timer(void);

/// Flushes this hart's TLB if it runs a kernel and a tick has passed.
void follow_tlb_ticks(unsigned index);

#endif
