; RUN: rvx-opt %this --no-verify --local 64 -p vectorize | FileCheck %this

target datalayout = "e-m:e-p:64:64-i64:64-i128:128-n32:64-S128"
declare i32 @__rvx_local_id(i32) memory(none) speculatable nounwind willreturn

; If a candidate is not valid IR, the kernel is left without lanes. This one is invalid from the start.
; CHECK:     remark: no lanes: internal error: Instruction does not dominate all uses!
; CHECK-NOT: x i32>
define void @item(ptr addrspace(1) %p) {
  %x = call i32 @__rvx_local_id(i32 0)
  store i32 %late, ptr addrspace(1) %p
  %late = add i32 %x, 1
  ret void
}
