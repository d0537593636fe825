; RUN: rvx-opt %this -p outline-retry-loops | FileCheck %this
; RUN: rvx-opt %this -p prepare-loops | FileCheck %this
; RUN: rvx-opt %this --local 64 -q -k lock -p vectorize | FileCheck %this --check-prefix LOCK
; RUN: rvx-opt %this --local 64 -q -k retry -p vectorize | FileCheck %this --check-prefix RETRY
; RUN: rvx-opt %this -p outline-retry-loops | FileCheck %this --check-prefix OUTLINED
; RUN: rvx-opt %this --local 64 -q -k lock_free -p vectorize | FileCheck %this --check-prefix FREE

target datalayout = "e-m:e-p:64:64-i64:64-i128:128-n32:64-S128"
declare i32 @__rvx_local_id(i32) memory(none) speculatable nounwind willreturn

; This loop waits for the value 0, which another work-item must store.
; LOCK: no lanes: a loop may wait for another work-item
; CHECK-LABEL: define void @lock(
; CHECK:       cmpxchg
define void @lock(ptr addrspace(1) %p, ptr addrspace(1) %q, i32 %n) {
entry:
  %x = call i32 @__rvx_local_id(i32 0)
  %i = zext i32 %x to i64
  br label %loop
loop:
  %seen = phi i32 [0, %entry], [%found, %loop]
  %wanted = add i32 %seen, 1
  %pair = cmpxchg ptr addrspace(1) %q, i32 0, i32 %wanted seq_cst seq_cst
  %found = extractvalue {i32, i1} %pair, 0
  %swapped = extractvalue {i32, i1} %pair, 1
  br i1 %swapped, label %done, label %loop
done:
  %own = getelementptr inbounds i32, ptr addrspace(1) %p, i64 %i
  %old = load i32, ptr addrspace(1) %own
  %new = add i32 %old, %n
  store i32 %new, ptr addrspace(1) %own
  ret void
}

; RETRY: lanes along x: {{.*}} lane by lane
; CHECK-LABEL: define void @retry(
; CHECK-NOT:   cmpxchg
; CHECK:       call void @[[LOOP:.*]](
; CHECK:       define internal void @[[LOOP]](
; CHECK:       cmpxchg
; CHECK:       "rvx-retry-loop"
define void @retry(ptr addrspace(1) %p, ptr addrspace(1) %q, i32 %n) {
entry:
  %x = call i32 @__rvx_local_id(i32 0)
  %i = zext i32 %x to i64
  br label %loop
loop:
  %seen = phi i32 [0, %entry], [%found, %loop]
  %wanted = add i32 %seen, 1
  %pair = cmpxchg ptr addrspace(1) %q, i32 %seen, i32 %wanted seq_cst seq_cst
  %found = extractvalue {i32, i1} %pair, 0
  %swapped = extractvalue {i32, i1} %pair, 1
  br i1 %swapped, label %done, label %loop
done:
  %own = getelementptr inbounds i32, ptr addrspace(1) %p, i64 %i
  %old = load i32, ptr addrspace(1) %own
  %new = add i32 %old, %n
  store i32 %new, ptr addrspace(1) %own
  ret void
}

; The same loop as in @lock, and one in it that polls. The hint says that neither waits.
; FREE: lanes along x: {{.*}} lane by lane
; OUTLINED-LABEL: define void @lock_free(
; OUTLINED-NOT:   volatile
; OUTLINED:       call void @lock_free.
; OUTLINED-NOT:   cmpxchg
; OUTLINED:       ret void
define void @lock_free(ptr addrspace(1) %p, ptr addrspace(1) %q, i32 %n) {
entry:
  %x = call i32 @__rvx_local_id(i32 0)
  %i = zext i32 %x to i64
  br label %loop
loop:
  br label %walk
walk:
  %at = phi ptr addrspace(1) [%q, %loop], [%link, %walk]
  %index = load volatile i32, ptr addrspace(1) %at
  %link = getelementptr i32, ptr addrspace(1) %q, i32 %index
  %is_last = icmp eq i32 %index, 0
  br i1 %is_last, label %append, label %walk
append:
  %pair = cmpxchg ptr addrspace(1) %at, i32 0, i32 %x seq_cst seq_cst
  %swapped = extractvalue {i32, i1} %pair, 1
  br i1 %swapped, label %done, label %loop, !llvm.loop !0
done:
  %own = getelementptr inbounds i32, ptr addrspace(1) %p, i64 %i
  %old = load i32, ptr addrspace(1) %own
  %new = udiv i32 %old, %n
  store i32 %new, ptr addrspace(1) %own
  ret void
}

!0 = distinct !{!0, !1}
!1 = !{!"rvx.loop.lock_free"}
