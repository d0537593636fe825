; RUN: rvx-opt %this -p expand-memory-intrinsics | FileCheck %this

target datalayout = "e-m:e-p:64:64-i64:64-i128:128-n32:64-S128"

; The unit divides the length and both alignments.
; CHECK-LABEL:   @short_copy(
; CHECK-COUNT-3: store i32
; CHECK-NEXT:    ret void
define void @short_copy(ptr %p, ptr %q) {
  call void @llvm.memcpy.p0.p0.i64(ptr align 8 %p, ptr align 4 %q, i64 12, i1 false)
  ret void
}

; CHECK-LABEL: @long_fill(
; CHECK:       icmp ne i64 %{{.*}}, 0
; CHECK:       phi i64
; CHECK:       store i8 7
; CHECK-NOT:   call
define void @long_fill(ptr %p, i64 %n) {
  call void @llvm.memset.p0.i64(ptr align 8 %p, i8 7, i64 %n, i1 false)
  ret void
}

; CHECK-LABEL: @overlapping(
; CHECK-NEXT:  call void @llvm.memmove
define void @overlapping(ptr %p, ptr %q) {
  call void @llvm.memmove.p0.p0.i64(ptr %p, ptr %q, i64 12, i1 false)
  ret void
}
