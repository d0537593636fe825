; RUN: rvx-opt %this -p unmerge-accesses | FileCheck %this
; RUN: rvx-opt %this --local 64 -q -k chosen -p vectorize | FileCheck %this --check-prefix CHUNK

target datalayout = "e-m:e-p:64:64-i64:64-i128:128-n32:64-S128"
declare i32 @__rvx_local_id(i32) memory(none) speculatable nounwind willreturn

; CHUNK:       3 contiguous
; CHECK-LABEL: @chosen(
; CHECK:       %[[ODD:.*]] = freeze i1 %odd
; CHECK:       br i1 %[[ODD]]
; CHECK:       store i32 %n, ptr addrspace(1) %own
; CHECK:       store i32 %n, ptr addrspace(1) %other
define void @chosen(ptr addrspace(1) %p, ptr addrspace(1) %q, i32 %n) {
  %x = call i32 @__rvx_local_id(i32 0)
  %i = zext i32 %x to i64
  %own = getelementptr inbounds i32, ptr addrspace(1) %p, i64 %i
  %value = load i32, ptr addrspace(1) %own
  %odd = trunc i32 %value to i1
  %other = getelementptr inbounds i32, ptr addrspace(1) %q, i64 %i
  %at = select i1 %odd, ptr addrspace(1) %own, ptr addrspace(1) %other
  store i32 %n, ptr addrspace(1) %at
  ret void
}

; The first store moves up into both sides. The second may not pass the call.
; CHECK-LABEL: define void @joined(
; CHECK:       one:
; CHECK-NEXT:  store i32 1, ptr %own
; CHECK:       two:
; CHECK-NEXT:  store i32 1, ptr %other
; CHECK:       call void @effect()
; CHECK-NEXT:  store i32 2, ptr %at
declare void @effect()
define void @joined(ptr %p, ptr %q, i1 %flag) {
entry:
  %x = call i32 @__rvx_local_id(i32 0)
  %own = getelementptr i32, ptr %p, i32 %x
  %other = getelementptr i32, ptr %q, i32 %x
  br i1 %flag, label %one, label %two
one:
  br label %join
two:
  br label %join
join:
  %at = phi ptr [%own, %one], [%other, %two]
  store i32 1, ptr %at
  call void @effect()
  store i32 2, ptr %at
  ret void
}

; One side is a gather anyway.
; CHECK-LABEL: @irregular(
; CHECK-NOT:   br
; CHECK:       store i32 0, ptr %at
define void @irregular(ptr %p) {
  %x = call i32 @__rvx_local_id(i32 0)
  %own = getelementptr i32, ptr %p, i32 %x
  %value = load i32, ptr %own
  %odd = trunc i32 %value to i1
  %other = getelementptr i32, ptr %p, i32 %value
  %at = select i1 %odd, ptr %own, ptr %other
  store i32 0, ptr %at
  ret void
}
