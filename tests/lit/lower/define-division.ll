; RUN: rvx-opt %this -p define-division | FileCheck %this

; CHECK-LABEL: @maybe_zero(
; CHECK-NEXT: [[SAFE:%.+]] = call i32 @llvm.umax.i32(i32 %b, i32 1)
; CHECK-NEXT: udiv i32 %a, [[SAFE]]
define i32 @maybe_zero(i32 %a, i32 %b) {
  %q = udiv i32 %a, %b
  ret i32 %q
}

; CHECK-LABEL: @maybe_overflow(
; CHECK: [[DIVIDEND:%.+]] = call i32 @llvm.smax.i32(i32 %a,
; CHECK: sdiv i32 [[DIVIDEND]],
define i32 @maybe_overflow(i32 %a, i32 %b) {
  %q = sdiv i32 %a, %b
  ret i32 %q
}

; CHECK-LABEL: @by_constant(
; CHECK-NEXT: sdiv i32 %a, 3
define i32 @by_constant(i32 %a) {
  %q = sdiv i32 %a, 3
  ret i32 %q
}
