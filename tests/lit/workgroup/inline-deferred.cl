// The sine and the cosine of one angle share its reduction, of which the call for a far angle is a part.
// RUN: rvx-opt %this -p lower,make-item | FileCheck %this
// CHECK-LABEL: define {{.*}} @_pocl_kernel_k_workgroup
// CHECK: call {{.*}}far_remainder
// CHECK-NOT: call {{.*}}far_remainder
// CHECK: ret void
kernel void k(global float2 *p) { *p = (float2)(cos(p->x * 3), sin(p->x * 3)); }

// RUN: rvx-opt %this -k two -p lower,make-item | FileCheck %this --check-prefix=TWO
// TWO-COUNT-2: call {{.*}}far_remainder
kernel void two(global float2 *p) { *p = (float2)(cos(p->x), sin(p->y)); }
