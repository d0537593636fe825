// The image's header, and the reset path of every hart.
#include "offsets.h"
#include "rvx_protocol.h"

#define CSR_MNSTATUS 0x744
#define MNSTATUS_NMIE 8

  .section .text.header, "ax"
  .globl _start
_start: // struct rvx_header
  j reset
  .word 0
  .dword RVX_PROTOCOL_MAGIC, RVX_PROTOCOL_VERSION
  .dword control_offset, rings_offset, dispatcher_offset, reserved_bytes, 0

  .text
reset:
  csrw mie, zero
  csrw mscratch, zero
  lla t0, probe_vector
  csrw mtvec, t0
  // A hart with Smdbltrp or Smrnmi can take no trap after a reset until these two bits are changed, in this order.
  li t0, 1 << MSTATUS_MDT_BIT
  csrc mstatus, t0
  csrsi CSR_MNSTATUS, MNSTATUS_NMIE
  lla t0, trap_vector
  csrw mtvec, t0
  lla sp, stacks + (1 << FIRMWARE_STACK_SHIFT) // hart 0's, in case of a panic before this hart has its own
  call platform_hart_index
  li t0, RVX_MAX_HARTS
  bgeu a0, t0, park
  addi t0, a0, 1
  slli t0, t0, FIRMWARE_STACK_SHIFT
  lla sp, stacks
  add sp, sp, t0
  lla a1, _start
  tail boot
park:
  wfi
  j park

  .section .uninitialized.stacks, "aw", @nobits
  .balign 16
stacks:
  .skip RVX_MAX_HARTS << FIRMWARE_STACK_SHIFT
