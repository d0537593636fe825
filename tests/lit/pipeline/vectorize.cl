// The remark says what the vectoriser did, and the function's attributes say how many work-items one call runs.
// RUN: rvx-opt %this --local 64 -p lower,make-item,vectorize,finish-chunk-function | FileCheck %this
// CHECK: remark: [[LANES:[0-9]+]] lanes along x
// CHECK: fmul <[[LANES]] x float>
// CHECK: "rvx-chunk"="[[LANES]],1,1"

// RUN: rvx-opt %this --local 1 -p lower,make-item,vectorize | FileCheck %this --check-prefix=ALONE
// ALONE: remark: no lanes: a work-group has one work-item
// ALONE: fmul float
kernel void k(global float *x) { x[get_global_id(0)] *= 3; }
