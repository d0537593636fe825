; RUN: rvx-opt %this -p define-conversions | FileCheck %this

; CHECK-LABEL: @to_uint(
; CHECK-NEXT: call i32 @llvm.fptoui.sat.i32.f32(float %x)
define i32 @to_uint(float %x) {
  %n = fptoui float %x to i32
  ret i32 %n
}

; A narrow type gets the low bits of the `int`.
; CHECK-LABEL: @to_uchar(
; CHECK-NEXT: [[INT:%.+]] = call i32 @llvm.fptosi.sat.i32.f32(float %x)
; CHECK-NEXT: trunc i32 [[INT]] to i8
define i8 @to_uchar(float %x) {
  %n = fptoui float %x to i8
  ret i8 %n
}
