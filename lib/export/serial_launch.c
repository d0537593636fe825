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

static void run_group(const struct rvx_serial_launch *launch, const struct rvx_group_context *context, uint64_t x,
                      uint64_t y, uint64_t z) {
  for (uint64_t at = 0; at < launch->local_bytes; at += sizeof(uint64_t))
    *(volatile uint64_t *)(context->local_memory + at) = launch->filler;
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
