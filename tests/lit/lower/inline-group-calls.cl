// What needs the work-group is inlined, and nothing else.
// RUN: rvx-opt %this -p inline-group-calls,drop-unreachable | FileCheck %this --implicit-check-not=@own_id
// RUN: rvx-opt %this -p inline-required,drop-unreachable | FileCheck %this --implicit-check-not=@own_id
// CHECK-LABEL: define {{.*}}@k(
// CHECK: call {{.*}}@_Z13get_global_idj(
// CHECK: call {{.*}}@twice(
int own_id(void) { return get_global_id(0); }
int twice(int x) { return 2 * x; }
kernel void k(global int *out) { *out = twice(own_id()); }
