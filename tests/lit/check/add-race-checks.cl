// RUN: rvx-opt %this --check --local 16 -k shares -p lower,make-item-function,sroa,add-race-checks | FileCheck %this
// CHECK:      call void @__rvx_races_start({{.*}}, i32 1, i32 16, i32 1)
// CHECK:      store i16
// CHECK:      call i64 @__rvx_races_access({{.*}}, i64 2, i32 3)
// CHECK:      call void @__rvx_abort
// CHECK:      call void @__rvx_barrier()
// CHECK:      call void @__rvx_races_barrier(
// CHECK:      load i16
// CHECK:      call i64 @__rvx_races_access({{.*}}, i64 2, i32 0)
// CHECK-NOT:  call i64 @__rvx_races_access
kernel void shares(global short *out, local short *tile) {
  tile[get_local_id(0)] = 1;
  barrier(CLK_LOCAL_MEM_FENCE);
  out[get_local_id(0)] = tile[0];
}

// RUN: rvx-opt %this --check --local 16 -k apart -p lower,make-item-function,sroa,add-race-checks \
// RUN:   | FileCheck %this --check-prefix=NONE
// NONE-NOT: __rvx_races
kernel void apart(global short *out) { out[get_local_id(0)] = 1; }
