// The table of a built-in is marked, and the user's own is not.
// RUN: rvx-opt %this -p lower,mark-library-variables | FileCheck %this
// CHECK: @own = {{.*}}, align 4{{$}}
// CHECK: constant {{.*}} !rvx.library
constant float own[2] = {1, 2};
kernel void k(global float *x, int i) { *x = sin(*x) + own[i]; }
