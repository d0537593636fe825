// Variables lie one after the other in the hart's local memory, and an argument's offset comes from the launch.
// RUN: rvx-opt %this -p lower,sroa,make-item-function,place-locals | FileCheck %this --implicit-check-not=' global '
// CHECK: [[OFFSET:%.+]] = load i64,
// CHECK-DAG: getelementptr inbounds i8, ptr addrspace(3) %{{.*}}, i64 [[OFFSET]]
// CHECK-DAG: getelementptr inbounds i8, ptr addrspace(3) %{{.*}}, i64 16
kernel void k(local int *given) {
  local int first[4], second[4];
  first[0] = second[0] = given[0];
}
