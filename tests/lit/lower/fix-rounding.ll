; RUN: rvx-opt %this -p fix-rounding | FileCheck %this --check-prefixes=CHECK,SOFT
; RUN: rvx-opt %this -p fix-rounding --isa rv64gc_zfh --vlen 0 | FileCheck %this --check-prefixes=CHECK,ZFH

; CHECK-LABEL: @floats(
; CHECK-NEXT: call float @llvm.fma.f32(float %x, float %x, float %x)
; CHECK-NEXT: call float @_Z3sinf(
; CHECK-NEXT: call float @llvm.sqrt.f32(
define float @floats(float %x) {
  %a = call float @llvm.fmuladd(float %x, float %x, float %x)
  %b = call float @llvm.sin(float %a)
  %c = call float @llvm.sqrt(float %b)
  ret float %c
}

; CHECK-LABEL: @halves(
; SOFT-NEXT: fmul half
; SOFT-NEXT: fadd half
; ZFH-NEXT: call half @llvm.fma.f16(
define half @halves(half %x) {
  %a = call half @llvm.fmuladd(half %x, half %x, half %x)
  ret half %a
}
