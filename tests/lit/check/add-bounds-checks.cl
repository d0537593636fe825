// RUN: rvx-opt %this --check -k shared -p lower,make-item-function,sroa,add-bounds-checks | FileCheck %this
// CHECK-LABEL: define {{.*}}@_pocl_kernel_shared_workgroup(
// CHECK: br i1
// CHECK-DAG: call void @__rvx_abort(
// CHECK-DAG: store i32 7, ptr addrspace(1)
kernel void shared(global int *x, int i) { x[i] = 7; }

// RUN: rvx-opt %this --check -k own -p lower,make-item-function,sroa,add-bounds-checks \
// RUN:   | FileCheck %this --check-prefix=OWN --implicit-check-not=@__rvx_abort
// OWN: store volatile i32 7
kernel void own(int i) {
  volatile int x[4];
  x[i] = 7;
}
