// RUN: rvx-opt %this -k outer -p inline-kernels,drop-unreachable | FileCheck %this --implicit-check-not=@inner
// CHECK-LABEL: define {{.*}}@outer(
// CHECK: call {{.*}}@helper()
int helper(void) { return 5; }
kernel void inner(global int *x) { *x = helper(); }
kernel void outer(global int *x) { inner(x); }
