// LLVM's loop vectoriser would load both fields at the first load, before the store in between.
// RUN: rvx-opt %this --local 64 -k reloads \
// RUN:   -p 'lower,make-item,lower-barriers<parallel>,sroa,simplifycfg,function(loop-mssa(licm)),keep-program-order' \
// RUN:   | FileCheck %this --implicit-check-not=parallel_accesses
// CHECK: br {{.*}} !llvm.loop
kernel void reloads(global int *a, global int *b) {
  int i = get_global_id(0);
  b[2 * i + 1] = a[2 * i];
  b[2 * i] = a[2 * i + 1];
}

// RUN: rvx-opt %this --local 64 -k copies \
// RUN:   -p 'lower,make-item,lower-barriers<parallel>,sroa,simplifycfg,function(loop-mssa(licm)),keep-program-order' \
// RUN:   | FileCheck %this --check-prefix=KEPT
// KEPT: !"llvm.loop.parallel_accesses"
kernel void copies(global int *a, global int *b) { b[get_global_id(0)] = a[get_global_id(0)]; }
