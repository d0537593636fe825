// RUN: rvx-opt %this --options=-cl-std=CL3.0 -p keep-iterations-apart | FileCheck %this

// To LLVM the call before the `break` lies after the loop, so its way out is led through the end of the iteration.
// CHECK-LABEL: define {{.*}}@before_break(
// CHECK: call {{.*}}@__rvx_sub_group_round_end()
kernel void before_break(global int *x) {
  for (int i = 0;; ++i)
    if (x[i] == get_local_id(0)) {
      x[0] = sub_group_non_uniform_reduce_add(1);
      break;
    }
}

// CHECK-LABEL: define {{.*}}@after_loop(
// CHECK-NOT: call {{.*}}@__rvx_sub_group_round_end()
kernel void after_loop(global int *x) {
  for (int i = 0; x[i] != get_local_id(0); ++i)
    ;
  x[0] = sub_group_reduce_add(1);
}
