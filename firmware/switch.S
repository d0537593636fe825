// Into a kernel and out of it again. While a kernel runs, mscratch holds the firmware's stack pointer; otherwise 0.
#include "offsets.h"
#include "rvx_protocol.h"

#define SAVED_BYTES 112 // ra and s0 to s11, rounded up to 16 bytes
#define FIRST_ECALL_CAUSE 8 // one for each of the four privilege levels

  .macro callee_saved operation
  \operation ra, 96(sp)
  .irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11
  \operation s\n, 8 * \n(sp)
  .endr
  .endm

// Every register but sp and t0, which the trap vector deals with first.
  .macro trap_frame operation
  .irp n, 1, 3, 4, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31
  \operation x\n, 8 * \n - TRAP_FRAME_BYTES(sp)
  .endr
  .endm

  .macro restore_frame
  trap_frame ld
  ld t0, 8 * 5 - TRAP_FRAME_BYTES(sp)
  ld sp, 8 * 2 - TRAP_FRAME_BYTES(sp)
  .endm

  .text
// Takes the arguments of dispatch_groups, and the kernel's stack in a7. The caller has set mepc.
  .globl enter_kernel
enter_kernel:
  addi sp, sp, -SAVED_BYTES
  callee_saved sd
  csrw mscratch, sp
  mv sp, a7
  mret

  .globl resume_kernel
resume_kernel:
  addi sp, sp, -SAVED_BYTES
  callee_saved sd
  csrw mscratch, sp
  addi sp, a0, TRAP_FRAME_BYTES
  j load_frame

  .balign 4
  .globl trap_vector
trap_vector:
  slti zero, zero, RVX_MARK_TRAP
  csrrw sp, mscratch, sp
  beqz sp, firmware_trapped
  sd t0, 8 * 5 - TRAP_FRAME_BYTES(sp)
  // The end of the dispatch loop is the common trap, and needs no frame. It is an ecall with 0 in a7.
  csrr t0, mcause
  andi t0, t0, ~3
  addi t0, t0, -FIRST_ECALL_CAUSE
  or t0, t0, a7
  bnez t0, save_frame
#if RVX_ECALL_DONE != 0
#error The test above expects RVX_ECALL_DONE to be 0
#endif
leave_kernel:
  csrw mscratch, zero
  callee_saved ld
  addi sp, sp, SAVED_BYTES
  ret

save_frame:
  trap_frame sd
  csrrw t0, mscratch, zero
  sd t0, 8 * 2 - TRAP_FRAME_BYTES(sp)
  addi sp, sp, -TRAP_FRAME_BYTES
  mv a0, sp
  call handle_trap
  addi sp, sp, TRAP_FRAME_BYTES
  beqz a0, leave_kernel
  bltz a0, show_fault_to_debugger
  csrw mscratch, sp
load_frame:
  restore_frame
  j 1f
1:
  slti zero, zero, RVX_MARK_COUNT
  mret

firmware_trapped:
  csrrw sp, mscratch, zero
  tail panic

// `rvx debug` has a breakpoint at fault_stop, where the registers are the kernel's as they were at its fault.
show_fault_to_debugger:
  csrw mscratch, sp
  restore_frame
fault_stop:
  mret

// The trap vector while CSRs are tried that the hart may lack. It skips the instruction.
  .balign 4
  .globl probe_vector
probe_vector:
  csrw mscratch, t0
  csrr t0, mepc
  addi t0, t0, 4
  csrw mepc, t0
  csrrw t0, mscratch, zero
  mret

// The callee-saved registers hold the firmware's own values whenever a kernel starts.
  .globl clear_integer_registers
clear_integer_registers:
  .irp name, gp, tp, t0, t1, t2, t3, t4, t5, t6, a0, a1, a2, a3, a4, a5, a6, a7
  li \name, 0
  .endr
  ret

// These run only on harts that have the registers.
  .option arch, +f, +d, +v

  .globl clear_float_registers
clear_float_registers:
  .irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31
  fmv.w.x f\n, zero
  .endr
  ret

  .globl clear_vector_registers
clear_vector_registers:
  vsetvli t0, zero, e32, m8, ta, ma
  .irp n, 0, 8, 16, 24
  vmv.v.i v\n, 0
  .endr
  csrw vcsr, zero
  ret
