// Into a kernel and out of it again. switch.h says what each function does.
#define FFLAGS_INEXACT 1

  .macro saved_registers integer, float
  \integer tp, 0(a0)
  \integer ra, 8(a0)
  \integer sp, 16(a0)
  .irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11
  \integer s\n, 24 + 8 * \n(a0)
  \float fs\n, 120 + 8 * \n(a0)
  .endr
  .endm

  .text
  .globl run_guarded, leave_guarded
run_guarded:
  saved_registers sd, fsd
  // Rounding to nearest. With the inexact flag already set, an emulator can use the host's floating point.
  csrwi fcsr, FFLAGS_INEXACT
  mv s0, a0
  mv a0, a2
  jalr a1
  mv a0, s0
leave_guarded:
  saved_registers ld, fld
  ret

  .globl call_group
call_group:
  addi sp, sp, -16
  sd ra, 8(sp)
  sd s0, 0(sp)
  mv s0, sp
  mv sp, a6
  jalr a5
  mv sp, s0
  ld ra, 8(sp)
  ld s0, 0(sp)
  addi sp, sp, 16
  ret

// The other registers have the agent's own values again after each launch.
  .globl clear_scalar_registers
clear_scalar_registers:
  .irp name, t0, t1, t2, t3, t4, t5, t6, a0, a1, a2, a3, a4, a5, a6, a7
  li \name, 0
  .endr
  .irp name, ft0, ft1, ft2, ft3, ft4, ft5, ft6, ft7, ft8, ft9, ft10, ft11, fa0, fa1, fa2, fa3, fa4, fa5, fa6, fa7
  fmv.d.x \name, zero
  .endr
  ret

// This runs only on harts that have the registers.
  .option arch, +v
  .globl clear_vector_registers
clear_vector_registers:
  vsetvli t0, zero, e8, m8, ta, ma
  .irp n, 0, 8, 16, 24
  vmv.v.i v\n, 0
  .endr
  csrw vcsr, zero
  ret
