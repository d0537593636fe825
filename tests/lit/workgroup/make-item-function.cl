// Arguments come from their block, sizes are constants, and the id is a primitive.
// RUN: rvx-opt %this --local 16,2 -p lower,sroa,make-item-function | FileCheck %this --implicit-check-not='call {{.*}}get_'
// CHECK: define {{.*}}void @_pocl_kernel_k_workgroup(ptr {{.*}}%arguments, ptr {{.*}}%context, i64 {{.*}}%group_x,
// CHECK: getelementptr inbounds i8, ptr %arguments, i64 24
// CHECK-NEXT: %out = load ptr addrspace(1), {{.*}} !invariant.load {{.*}} !rvx.argument
// CHECK: call {{.*}}range(i32 0, 16) i32 @__rvx_local_id(i32 0)
// CHECK: store i64 2,
// CHECK: call void @__rvx_barrier()
// CHECK: "rvx-grid"="16,2,1"
kernel void k(global ulong *out) {
  out[get_local_id(0)] = get_local_size(1);
  barrier(CLK_GLOBAL_MEM_FENCE);
}

// A sub-group would span two rows of six, so the group is laid out as one row.
// RUN: rvx-opt %this --local 6,2 -k votes -p lower,make-item-function | FileCheck %this --check-prefix=VOTES
// VOTES: call i32 @__rvx_sub_group_ballot(
// VOTES: "rvx-grid"="12,1,1"
kernel void votes(global int *out) { *out = sub_group_any(*out); }

// On a padded grid, a work-item past the global size does nothing.
// RUN: rvx-opt %this --local 64 --padded 0 -k counts -p lower,make-item | FileCheck %this --check-prefix=PADDED
// PADDED: %[[INSIDE:.*]] = icmp {{.*}} i32
// PADDED-NEXT: br i1 %[[INSIDE]], label %inside
kernel void counts(global ulong *out) { out[get_global_id(0)] = get_global_size(0); }
