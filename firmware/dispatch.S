// The loop over work-groups. It runs at the kernel's privilege, so that a group costs a call and no trap.
#include "offsets.h"
#include "rvx_protocol.h"

#define FUNCTION s0
#define ARGUMENTS s1
#define HART s2 // struct rvx_dispatch_hart, which starts with the group context
#define COUNTER s3
#define GROUPS s4
#define CHUNK s5
#define X s6
#define Y s7
#define Z s8
#define ROW_END s9
#define LEFT s10 // groups of this chunk after this row's
#define STRIDE s11

// a0 to a5: the first six above. a6: the first group of a chunk that is already this hart's.
  .section .dispatcher, "ax"
  .globl dispatch_groups
dispatch_groups:
  mv FUNCTION, a0
  mv ARGUMENTS, a1
  mv HART, a2
  mv COUNTER, a3
  mv GROUPS, a4
  mv CHUNK, a5
  ld STRIDE, DISPATCH_STRIDE(HART)

start_chunk:
  sub LEFT, GROUPS, a6
  bleu LEFT, CHUNK, 1f
  mv LEFT, CHUNK
1:
  ld t0, DISPATCH_NUM_GROUPS_X(HART)
  ld t1, DISPATCH_NUM_GROUPS_Y(HART)
  remu X, a6, t0
  divu a6, a6, t0
  remu Y, a6, t1
  divu Z, a6, t1

start_row: // t0 holds the groups in a row
  sd Y, DISPATCH_GROUP_Y(HART)
  sd Z, DISPATCH_GROUP_Z(HART)
  add LEFT, LEFT, X
  mv ROW_END, LEFT
  bleu ROW_END, t0, 1f
  mv ROW_END, t0
1:
  sub LEFT, LEFT, ROW_END

run_group:
  sd X, DISPATCH_GROUP_X(HART)
  mv a0, ARGUMENTS
  mv a1, HART
  mv a2, X
  mv a3, Y
  mv a4, Z
  jalr FUNCTION
  addi X, X, 1
  bltu X, ROW_END, run_group
  bnez LEFT, next_row

  amoadd.d a6, STRIDE, (COUNTER)
  bltu a6, GROUPS, start_chunk
  li a7, RVX_ECALL_DONE
  ecall

next_row:
  ld t0, DISPATCH_NUM_GROUPS_X(HART)
  ld t1, DISPATCH_NUM_GROUPS_Y(HART)
  li X, 0
  addi Y, Y, 1
  bltu Y, t1, start_row
  li Y, 0
  addi Z, Z, 1
  j start_row
