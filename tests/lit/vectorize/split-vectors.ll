; RUN: rvx-opt %this -p split-vectors | FileCheck %this --check-prefixes CHECK,SPLIT
; RUN: rvx-opt %this -p 'split-vectors<keep-vectors>' | FileCheck %this --check-prefixes CHECK,KEEP

target datalayout = "e-m:e-p:64:64-i64:64-i128:128-n32:64-S128"
declare i32 @__rvx_local_id(i32) memory(none) speculatable nounwind willreturn

; CHECK-LABEL:   @elementwise(
; SPLIT-COUNT-4: fadd float
; KEEP:          load <4 x float>
; KEEP-NEXT:     fadd <4 x float>
; KEEP-NEXT:     store <4 x float>
define void @elementwise(ptr %p) {
  %x = call i32 @__rvx_local_id(i32 0)
  %at = getelementptr <4 x float>, ptr %p, i32 %x
  %value = load <4 x float>, ptr %at
  %twice = fadd <4 x float> %value, %value
  store <4 x float> %twice, ptr %at
  ret void
}

; A component is singled out, so this is always split. A short vector is loaded as one integer.
; CHECK-LABEL: @component(
; CHECK:       %[[WORD:.*]] = load i32
; CHECK:       lshr i32 %[[WORD]], 16
; CHECK-NOT:   extractelement
; CHECK:       store i8
define void @component(ptr %p) {
  %x = call i32 @__rvx_local_id(i32 0)
  %at = getelementptr i32, ptr %p, i32 %x
  %pixel = load <4 x i8>, ptr %at
  %blue = extractelement <4 x i8> %pixel, i32 2
  store i8 %blue, ptr %at
  ret void
}
