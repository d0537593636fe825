// From reset to main, in M-mode, and the trap vector.
#include "board.h"

// The bits of mstatus that turn the floating-point and vector units on.
#define MSTATUS_FS_VS 0x6600
// With Smdbltrp, a reset and each trap set this bit, and a trap stops the hart until it is cleared.
#define MSTATUS_MDT (1 << 42)
// With Smrnmi, no trap reaches mtvec until this bit is set.
#define CSR_MNSTATUS 0x744
#define MNSTATUS_NMIE 8
#define CSR_FCSR 0x003
#define CSR_VSTART 0x008
#define CSR_VCSR 0x00f
#define SAVED_BYTES 112
#define FRAME_BYTES (32 * 8)
#define TRAP_STACK_BYTES 1024

  .macro allow_a_trap
  li t0, MSTATUS_MDT
  csrc mstatus, t0
  .endm

// For an instruction that the hart may lack.
  .macro try instruction:vararg
  lla t0, 1f
  csrw mtvec, t0
  \instruction
  .balign 4
1:
  allow_a_trap
  .endm

  .section .text.start, "ax"
  .globl _start
_start:
  csrw mie, zero
  csrr t0, mhartid
  li t1, BOARD_HART
  bne t0, t1, halt
  allow_a_trap
  try csrsi CSR_MNSTATUS, MNSTATUS_NMIE
  li t0, MSTATUS_FS_VS
  csrs mstatus, t0
  // A reset leaves these undefined. With a stray vstart, the first vector instruction would skip elements.
  try csrw CSR_FCSR, zero
  try csrw CSR_VSTART, zero
  try csrw CSR_VCSR, zero
  lla t0, trap_stack_top
  csrw mscratch, t0
  lla t0, trap_vector
  csrw mtvec, t0
  lla sp, stack_top
  call main
  call finish

  .balign 4
  .globl halt
halt:
  wfi
  j halt

  .macro registers operation
  .irp n, 1, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31
  \operation x\n, 8 * \n(sp)
  .endr
  .endm

  .balign 4
trap_vector:
  csrrw sp, mscratch, sp
  addi sp, sp, -FRAME_BYTES
  registers sd
  allow_a_trap
  mv a0, sp
  call handle_trap
  registers ld
  addi sp, sp, FRAME_BYTES
  csrrw sp, mscratch, sp
  mret

  .macro saved_registers operation
  \operation ra, 96(sp)
  .irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11
  \operation s\n, 8 * \n(sp)
  .endr
  .endm

// int attempt(void (*action)(uint64_t), uint64_t argument): returns 0 if the action trapped.
  .globl attempt
attempt:
  addi sp, sp, -SAVED_BYTES
  saved_registers sd
  sd sp, sp_of_attempt, t0
  lla t0, 1f
  csrrw t0, mtvec, t0
  sd t0, 104(sp)
  mv t1, a0
  mv a0, a1
  jalr t1
  li a0, 1
  j 2f
  .balign 4
1:
  allow_a_trap
  ld sp, sp_of_attempt
  li a0, 0
2:
  ld t0, 104(sp)
  csrw mtvec, t0
  saved_registers ld
  addi sp, sp, SAVED_BYTES
  ret

  .data
  .balign 8
sp_of_attempt:
  .dword 0
  .balign 16
  .skip TRAP_STACK_BYTES
trap_stack_top:

// The host interface of Spike and of many RTL test benches.
  .section .tohost, "aw"
  .globl tohost, fromhost
  .balign 64
tohost:
  .dword 0
  .size tohost, 8
  .balign 64
fromhost:
  .dword 0
  .size fromhost, 8
