; The function then runs a whole sub-group, whose work-items exchange their values through memory.
; RUN: rvx-opt %this --local 16 -k shuffles -p lower-sub-groups | FileCheck %this
; CHECK-LABEL: @shuffles(
; CHECK: alloca [8 x i64]
; CHECK-NOT: call {{.*}}@__rvx_sub_group_shuffle
; CHECK: "rvx-chunk"="8,1,1"
define void @shuffles(ptr addrspace(1) %out) {
  %id = call i32 @__rvx_local_id(i32 0)
  %first = call i32 @__rvx_sub_group_shuffle.i32(i32 %id, i32 0)
  store i32 %first, ptr addrspace(1) %out
  ret void
}

; RUN: rvx-opt %this --local 16 -k plain -p lower-sub-groups | FileCheck %this --check-prefix=PLAIN
; PLAIN-LABEL: @plain(
; PLAIN-NEXT: ret void
; PLAIN: "rvx-chunk"="1,1,1"
define void @plain() {
  ret void
}
declare i32 @__rvx_local_id(i32)
declare i32 @__rvx_sub_group_shuffle.i32(i32, i32)
