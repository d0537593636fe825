// LLVM's vectorisers run only if they are named.
// RUN: rvx-opt %this --local 256 -p 'lower,make-item,lower-barriers<parallel>,optimize-work-group<loops>' | FileCheck %this
// RUN: rvx-opt %this --local 256 -p 'lower,make-item,lower-barriers<parallel>,optimize-work-group' \
// RUN:   | FileCheck %this --check-prefix=SCALAR --implicit-check-not='x float>'
// CHECK: fmul <{{.*}}x float>
// SCALAR: fmul float
kernel void k(global float *x) { x[get_global_id(0)] *= 3; }
