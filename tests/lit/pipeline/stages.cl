// Each stage can be run alone, on what the one before it printed.
// RUN: rvx-opt %this -p lower | FileCheck %this --check-prefix=LOWERED
// RUN: rvx-opt %this -p lower | rvx-opt - --local 64 -p make-item | FileCheck %this --check-prefix=ITEM
// RUN: rvx-opt %this --local 64 -p lower,make-item | rvx-opt - --local 64 -p make-work-group,prepare-codegen \
// RUN:   | FileCheck %this --check-prefix=GROUP
kernel void scale(global float *x, float factor) { x[get_global_id(0)] = fabs(x[get_global_id(0)]) * factor; }

// LOWERED: target triple = "spir64
// LOWERED: define {{.*}}spir_kernel void @scale(
// LOWERED: define internal {{.*}}@_Z4fabsf(

// ITEM: target triple = "riscv64
// ITEM: define {{.*}}@_pocl_kernel_scale_workgroup(
// ITEM: call {{.*}}@__rvx_local_id(i32 0)
// ITEM: fmul float
// ITEM: "rvx-grid"="64,1,1"

// GROUP: remark: {{[0-9]+}} lanes along x
// GROUP: define {{.*}}@_pocl_kernel_scale_workgroup(
// GROUP-NOT: call {{.*}}@__rvx_local_id
// GROUP: fmul <{{[0-9]+}} x float>
