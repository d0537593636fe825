// Runs on the device while a launch is captured. It runs the work-groups on one hart, in the order that the exported
// main.c will use, so that results which depend on that order are captured as the exported program will get them.
#include "rvx/export/serial_launch.h"

void rvx_run_serially(const struct rvx_serial_launch *launch, const struct rvx_group_context *own) {
  struct rvx_group_context context = {.work_dim = launch->context.work_dim, .local_memory = own->local_memory};
  for (int i = 0; i < 3; ++i) {
    context.num_groups[i] = launch->context.num_groups[i];
    context.local_size[i] = launch->context.local_size[i];
    context.global_offset[i] = launch->context.global_offset[i];
  }
  for (uint64_t z = 0; z < context.num_groups[2]; ++z)
    for (uint64_t y = 0; y < context.num_groups[1]; ++y)
      for (uint64_t x = 0; x < context.num_groups[0]; ++x)
        ((rvx_workgroup_function)launch->function)((const void *)launch->arguments, &context, x, y, z);
}
