// The IR can be printed after any pass, ours or LLVM's, from rvx-opt and from any program that builds a kernel.
// RUN: rvx-opt %this -q --local 8 -p lower,make-item --print-after=fix-rounding,instcombine | FileCheck %this
// RUN: env RVX_PRINT_AFTER=' Fix-Rounding, instcombine' rvx compile %this --emit so -o "%t.so" 2>&1 | FileCheck %this
// CHECK: ; IR after fix-rounding of k
// CHECK: call float @llvm.fma.f32(
// CHECK: ; IR after instcombine of k
// CHECK: define {{.*}}@_pocl_kernel_k_workgroup(

// LLVM's passes may stand among ours.
// RUN: rvx-opt %this -p lower,instcombine | FileCheck %this --check-prefix=MIXED
// MIXED: getelementptr inbounds nuw i8, {{.*}}, i64 4
// MIXED: call float @llvm.fma.f32(

// RUN: env RVX_PRINT_AFTER=banana rvx compile %this -o "%t.bin" 2>&1 | FileCheck %this --check-prefix=UNKNOWN
// RUN: not rvx-opt %this --print-after banana 2>&1 | FileCheck %this --check-prefix=UNKNOWN
// UNKNOWN: no pass is named 'banana'
// RUN: not rvx-opt %this -p lower,banana 2>&1 | FileCheck %this --check-prefix=PIPELINE
// RUN: not rvx-opt %this -p 'lower<banana>' 2>&1 | FileCheck %this --check-prefix=PIPELINE
// PIPELINE: error: unknown module pass '{{.*}}banana
kernel void k(global float *x) { x[0] = x[1] * x[2] + x[3]; }
