; RUN: rvx-opt %this -p narrow-tail-masks,expand-checked-products | FileCheck %this

; CHECK-LABEL: @tail(
; CHECK: call i64 @llvm.usub.sat.i64(i64 %n, i64 %i)
; CHECK: call <4 x i1> @llvm.get.active.lane.mask.v4i1.i32(i32 0,
define <4 x i1> @tail(i64 %i, i64 %n) {
  %mask = call <4 x i1> @llvm.get.active.lane.mask(i64 %i, i64 %n)
  ret <4 x i1> %mask
}

; CHECK-LABEL: @wide(
; CHECK: mul i256
; CHECK-NOT: call {{.*}}@llvm.smul
define { i128, i1 } @wide(i128 %a, i128 %b) {
  %product = call { i128, i1 } @llvm.smul.with.overflow(i128 %a, i128 %b)
  ret { i128, i1 } %product
}

; CHECK-LABEL: @usual(
; CHECK-NEXT: call {{.*}}@llvm.smul.with.overflow.i64
define { i64, i1 } @usual(i64 %a, i64 %b) {
  %product = call { i64, i1 } @llvm.smul.with.overflow(i64 %a, i64 %b)
  ret { i64, i1 } %product
}
