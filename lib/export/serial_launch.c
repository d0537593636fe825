// Runs on the device while a launch is captured. It runs the work-groups on one hart, in the order that the exported
// main.c will use, so that results which depend on that order are captured as the exported program will get them.
#include "rvx/export/serial_launch.h"

#define FOR_SAVED_REGISTERS(operation)                                                                                 \
  operation " ra, 96(sp)\n.irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11\n" operation " s\\n, 8 * \\n(sp)\n.endr\n"

/// Calls `function` with the first five arguments. `stack_bytes` is a multiple of 8.
__attribute__((naked, noinline)) static void call_on_filled_stack(uint64_t arguments,
                                                                  const struct rvx_group_context *context, uint64_t x,
                                                                  uint64_t y, uint64_t z, uint64_t function,
                                                                  uint64_t filler, uint64_t stack_bytes) {
  // clang-format off
  __asm__("addi sp, sp, -112\n"
          FOR_SAVED_REGISTERS("sd")
          "sub t0, sp, a7\n"
          "j 2f\n"
          "1: sd a6, 0(t0)\n"
          "addi t0, t0, 8\n"
          "2: bltu t0, sp, 1b\n"
          "mv ra, a5\n"
          ".irp name, t0, t1, t2, t3, t4, t5, t6, a5, a7, s0, s1, s2, s3, s4, s5, s6, s7, s8, s9, s10, s11\n"
          "mv \\name, a6\n"
          ".endr\n"
          "jalr ra\n"
          FOR_SAVED_REGISTERS("ld")
          "addi sp, sp, 112\n"
          "ret");
  // clang-format on
}

// The firmware hands an illegal instruction to the launch's module, which is this one. It passes the instruction on to
// the kernel's module through tp, which kernels do not use, or else refuses it as that one would.
__asm__(".pushsection .text\n"
        ".globl __rvx_emulate\n"
        "__rvx_emulate: beqz tp, 1f\n"
        "jr tp\n"
        "1: ori gp, gp, 1\n"
        "jr gp\n"
        ".popsection");

#define WITH(extensions, code) ".option push\n.option arch, " extensions "\n" code "\n.option pop"
#define FOR_FLOAT_REGISTERS(operation)                                                                                 \
  ".irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, " \
  "29, 30, 31\n" operation " f\\n, %0\n.endr"

/// The fourth element of a float3 may be stored from any register. This file's own code uses none of these.
static void fill_other_registers(const struct rvx_serial_launch *launch) {
  if (launch->float_bits == 64)
    __asm__ volatile(WITH("+d", FOR_FLOAT_REGISTERS("fmv.d.x")) : : "r"(launch->filler));
  else if (launch->float_bits == 32)
    __asm__ volatile(WITH("+f", FOR_FLOAT_REGISTERS("fmv.w.x")) : : "r"(launch->filler));
  if (launch->vlen != 0)
    __asm__ volatile(WITH("+zve32x", "vsetvli t0, zero, e32, m8, ta, ma\n.irp n, 0, 8, 16, 24\nvmv.v.x v\\n, %0\n.endr")
                     :
                     : "r"(launch->filler)
                     : "t0");
}

static void run_group(const struct rvx_serial_launch *launch, const struct rvx_group_context *context, uint64_t x,
                      uint64_t y, uint64_t z) {
  for (uint64_t at = 0; at < launch->local_bytes; at += sizeof(uint64_t))
    *(volatile uint64_t *)(context->local_memory + at) = launch->filler;
  fill_other_registers(launch);
  call_on_filled_stack(launch->arguments, context, x, y, z, launch->function, launch->filler, launch->stack_bytes);
}

void rvx_run_serially(const struct rvx_serial_launch *launch, const struct rvx_group_context *own) {
  struct rvx_group_context context = {.work_dim = launch->context.work_dim, .local_memory = own->local_memory};
  __asm__ volatile("mv tp, %0" : : "r"(launch->emulator));
  for (int i = 0; i < 3; ++i) {
    context.num_groups[i] = launch->context.num_groups[i];
    context.local_size[i] = launch->context.local_size[i];
    context.global_offset[i] = launch->context.global_offset[i];
  }
  for (uint64_t z = 0; z < context.num_groups[2]; ++z)
    for (uint64_t y = 0; y < context.num_groups[1]; ++y)
      for (uint64_t x = 0; x < context.num_groups[0]; ++x)
        run_group(launch, &context, x, y, z);
}
