// RUN: rvx-opt %this --local 64 -k ragged -p lower,make-item,simplify-control-flow,narrow-exit-tests \
// RUN:   | FileCheck %this --check-prefix NARROW
// RUN: rvx-opt %this --local 64 -k two_exits -p lower,make-item,simplify-control-flow,narrow-exit-tests \
// RUN:   | FileCheck %this --check-prefix WIDE
// RUN: rvx-opt %this --local 64 -k list -p lower,make-item,simplify-control-flow,narrow-exit-tests \
// RUN:   | FileCheck %this --check-prefix LIST

// LIST: %[[LENGTH:.*]] = sub i32
// LIST: %count = phi i32 [ 0,
// LIST: %exitcond{{.*}} = icmp eq i32 %{{.*}}, %[[LENGTH]]
kernel void list(global const int *first, global const int *in, global int *out) {
  int sum = 0;
  for (int k = first[get_global_id(0)]; k < first[get_global_id(0) + 1]; ++k)
    sum = sum * 3 + in[k];
  out[get_global_id(0)] = sum;
}

// NARROW: %exitcond{{.*}} = icmp eq i32
kernel void ragged(global const int *in, global int *out) {
  int length = out[get_global_id(0)], sum = 0;
  for (int k = 0; k < length; ++k)
    sum = sum * 3 + in[k];
  out[get_global_id(0)] = sum;
}

// WIDE: %exitcond{{.*}} = icmp eq i64
kernel void two_exits(global const int *in, global int *out) {
  int length = out[get_global_id(0)], sum = 0;
  for (int k = 0; k < length && in[k] != sum; ++k)
    sum = sum * 3 + in[k];
  out[get_global_id(0)] = sum;
}
