// The data that all of the firmware shares. Hart 0 runs the commands; the other harts help it with launches.
#ifndef RVX_FIRMWARE_STATE_H
#define RVX_FIRMWARE_STATE_H

#include "platform.h"
#include "riscv.h"
#include "rvx_protocol.h"

#include <stdbool.h>

/// In rvx_control.tlb, for a hart that runs no kernel.
#define HART_IDLE UINT64_MAX

struct hart {
  uint64_t asleep;        ///< it needs an interrupt to notice a change; whoever sends one clears this
  uint64_t context_epoch; ///< the context epoch whose data its registers and TLB hold; 0 for none
  uint64_t mapping_epoch; ///< at its last flush
  uint64_t tlb_ticks;
} RVX_CACHE_LINE;

struct running_launch {
  uint64_t number;
  uint64_t stopping;         ///< every hart is to leave the kernel
  uint64_t failure_recorded; ///< a hart has claimed the trap record
};

extern struct rvx_control control;
extern struct rvx_rings rings;
extern struct hart harts[RVX_MAX_HARTS];
extern struct running_launch running;
extern bool has_time_csr;

static inline uint64_t now(void) { return has_time_csr ? CSR_READ(time) : platform_time(); }

static inline uint64_t to_ticks(uint64_t microseconds) {
  enum { MICROSECONDS_PER_SECOND = 1000000 };
  return microseconds * control.identity.timer_hz / MICROSECONDS_PER_SECOND;
}

static inline struct rvx_dispatch_area *dispatch_area(void) {
  return (struct rvx_dispatch_area *)control.configuration.dispatch.physical;
}

static inline struct rvx_completion *running_completion(void) {
  return &rings.completions[running.number % RVX_RING_SLOTS];
}

#endif
