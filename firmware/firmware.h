// What the firmware's files share. Hart 0, the leader, runs the commands; the others help it with launches.
#ifndef RVX_FIRMWARE_H
#define RVX_FIRMWARE_H

#include "platform.h"
#include "riscv.h"
#include "rvx_protocol.h"

#include <stdbool.h>

#define MARK(number) __asm__ volatile("j 1f\n1: slti zero, zero, %0\nj 2f\n2:" : : "i"(number) : "memory")

struct hart {
  uint64_t asleep; ///< it needs an interrupt to notice a change; whoever sends one clears this
  uint64_t turn;   ///< the turn whose data its registers and TLB hold
  uint64_t epoch;  ///< the mapping epoch at its last flush
  uint64_t tlb_ticks;
} RVX_CACHE_LINE;

/// The launch that is running.
struct job {
  uint64_t number;
  uint64_t stopping; ///< every hart is to leave the kernel
  uint64_t blamed;   ///< a hart has written the trap record
};

extern struct rvx_control control;
extern struct rvx_rings rings;
extern struct hart harts[RVX_MAX_HARTS];
extern struct job job;

// launch.c
void run_launch(uint64_t number);
void end_turn(void);
void take_part(unsigned index, const struct rvx_command *command);
void stop_launch(void);
bool take_blame(unsigned index, enum rvx_outcome outcome);

// team.c
void gather_team(const struct rvx_command *command, unsigned helpers);
void dismiss_team(const struct rvx_command *command);
/// Calls in the helpers if a launch that was expected to be short is not.
void check_lone_launch(uint64_t time);
_Noreturn void help_with_launches(unsigned index);

// interrupts.c
void serve_interrupts(unsigned index);
/// Polls, then sleeps with `asleep` set. Returns whether polling was enough.
bool wait_for_change(unsigned index, const uint64_t *word, uint64_t old, uint64_t *asleep, uint64_t poll_microseconds);
void wake(unsigned index);
void interrupt_busy_harts(void);

// timer.c
/// Has check_lone_launch() called within a millisecond.
void set_alarm(void);
void start_tlb_ticks(bool from_the_start);
void serve_timer(void);
void follow_tlb_ticks(unsigned index);

// memory.c
uint64_t *find_pte(uint64_t address);
bool map_on_demand(uint64_t address);
void forget_touched_pages(void);
void wipe_shared_memory(void);
void refresh_mappings(unsigned index);

// switch.S
void enter_kernel(uint64_t function, uint64_t arguments, uint64_t dispatch_hart, uint64_t counter, uint64_t groups,
                  uint64_t chunk, uint64_t first_group, uint64_t stack_top);
void trap_vector(void);
void clear_integer_registers(void);
void clear_float_registers(void);
void clear_vector_registers(void);

static inline uint64_t to_ticks(uint64_t microseconds) { return microseconds * control.identity.timer_hz / 1000000; }

static inline struct rvx_dispatch_area *dispatch_area(void) {
  return (struct rvx_dispatch_area *)control.configuration.dispatch.physical;
}

#endif
