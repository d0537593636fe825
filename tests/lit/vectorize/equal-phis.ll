; RUN: rvx-opt %this -p fold-equal-phis | FileCheck %this
; RUN: rvx-opt %this --local 64 -q -k equal -p vectorize | FileCheck %this --check-prefix CHUNK

target datalayout = "e-m:e-p:64:64-i64:64-i128:128-n32:64-S128"
declare i32 @__rvx_local_id(i32) memory(none) speculatable nounwind willreturn

; Only one copy has `nuw`, so the result does not.
; CHUNK:       3 contiguous
; CHECK-LABEL: @equal(
; CHECK:       join:
; CHECK-NEXT:  %[[INDEX:.*]] = add i64 %i, 5
; CHECK:       ptr addrspace(1) %q, i64 %[[INDEX]]
define void @equal(ptr addrspace(1) %p, ptr addrspace(1) %q, i32 %n) {
entry:
  %x = call i32 @__rvx_local_id(i32 0)
  %i = zext i32 %x to i64
  %own = getelementptr inbounds i32, ptr addrspace(1) %p, i64 %i
  %value = load i32, ptr addrspace(1) %own
  %odd = trunc i32 %value to i1
  br i1 %odd, label %one, label %other
one:
  %first = add nuw i64 %i, 5
  br label %join
other:
  %second = add i64 %i, 5
  br label %join
join:
  %index = phi i64 [%first, %one], [%second, %other]
  store i32 %n, ptr addrspace(1) %own
  %at = getelementptr inbounds i32, ptr addrspace(1) %q, i64 %index
  store i32 %n, ptr addrspace(1) %at
  ret void
}

; CHECK-LABEL: @unequal(
; CHECK:       %index = phi
define void @unequal(ptr addrspace(1) %p, ptr addrspace(1) %q, i32 %n) {
entry:
  %x = call i32 @__rvx_local_id(i32 0)
  %i = zext i32 %x to i64
  %own = getelementptr inbounds i32, ptr addrspace(1) %p, i64 %i
  %value = load i32, ptr addrspace(1) %own
  %odd = trunc i32 %value to i1
  br i1 %odd, label %one, label %other
one:
  %first = add nuw i64 %i, 5
  br label %join
other:
  %second = add i64 %i, 6
  br label %join
join:
  %index = phi i64 [%first, %one], [%second, %other]
  store i32 %n, ptr addrspace(1) %own
  %at = getelementptr inbounds i32, ptr addrspace(1) %q, i64 %index
  store i32 %n, ptr addrspace(1) %at
  ret void
}
