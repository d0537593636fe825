; No poison passes from one part of a merged kernel to another, but indices keep their flags.
; RUN: rvx-opt %this -p wrap-loaded-values | FileCheck %this --check-prefixes=CHECK,LOADED
; RUN: rvx-opt %this -p wrap-stored-values | FileCheck %this --check-prefixes=CHECK,STORED
; CHECK: %index = add nsw i32 %x, 1
; CHECK: %hash = mul i32 %x, 31
; LOADED: %other = add nsw i32 %n, 1
; STORED: %other = add i32 %n, 1
define void @f(ptr addrspace(1) %p, i32 %n) {
  %x = load i32, ptr addrspace(1) %p
  %index = add nsw i32 %x, 1
  %q = getelementptr i32, ptr addrspace(1) %p, i32 %index
  %hash = mul nsw i32 %x, 31
  store i32 %hash, ptr addrspace(1) %q
  %other = add nsw i32 %n, 1
  store i32 %other, ptr addrspace(1) %p
  ret void
}

; RUN: rvx-opt %this -p freeze-conversions | FileCheck %this --check-prefix=FROZEN
; FROZEN: [[N:%.+]] = fptosi float %x to i32
; FROZEN-NEXT: [[SOME:%.+]] = freeze i32 [[N]]
; FROZEN-NEXT: ret i32 [[SOME]]
define i32 @converts(float %x) {
  %n = fptosi float %x to i32
  ret i32 %n
}

; RUN: rvx-opt %this -p confine-relaxed-math | FileCheck %this --check-prefix=RELAXED
; RELAXED: %first = fsub nsz arcp contract afn float %x, %n
; RELAXED-NEXT: %second = fmul reassoc nsz arcp contract afn float %first, %n
; RELAXED-NEXT: call reassoc nsz arcp contract afn float @llvm.fabs.f32(float %second)
define float @relaxed(ptr addrspace(1) %p, float %n) {
  %x = load float, ptr addrspace(1) %p
  %first = fsub fast float %x, %n
  %second = fmul fast float %first, %n
  %size = call fast nofpclass(nan inf) float @llvm.fabs.f32(float nofpclass(nan inf) %second)
  ret float %size
}
