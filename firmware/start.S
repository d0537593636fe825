// The image's header, and the reset path of every hart.
#include "offsets.h"
#include "rvx_protocol.h"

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
  lla t0, skip_instruction
  csrw mtvec, t0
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

// The trap vector during boot: an access to a CSR that the hart lacks does nothing.
  .balign 4
skip_instruction:
  csrw mscratch, t0
  csrr t0, mepc
  addi t0, t0, 4
  csrw mepc, t0
  csrrw t0, mscratch, zero
  mret

  .section .uninitialized.stacks, "aw", @nobits
  .balign 16
stacks:
  .skip RVX_MAX_HARTS << FIRMWARE_STACK_SHIFT
