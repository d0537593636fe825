; RUN: rvx-opt %this -p retarget,combine-scalars | FileCheck %this --check-prefix VECTOR
; RUN: rvx-opt %this -p 'retarget,prepare-control-flow<delay-stores;combine-scalars>' \
; RUN:   | FileCheck %this --check-prefix BOTH
; RUN: rvx-opt %this -p retarget,prepare-control-flow | FileCheck %this --check-prefix NEITHER

target datalayout = "e-m:e-p:64:64-i64:64-i128:128-n32:64-S128"

; NEITHER-NOT: {{x i32>|stores.delayed}}
; VECTOR-LABEL: @in_place(
; VECTOR:       store <4 x i32>
define void @in_place(ptr %p) {
  %p0 = getelementptr i32, ptr %p, i64 0
  %a0 = load i32, ptr %p0
  %b0 = mul i32 %a0, 3
  store i32 %b0, ptr %p0
  %p1 = getelementptr i32, ptr %p, i64 1
  %a1 = load i32, ptr %p1
  %b1 = mul i32 %a1, 3
  store i32 %b1, ptr %p1
  %p2 = getelementptr i32, ptr %p, i64 2
  %a2 = load i32, ptr %p2
  %b2 = mul i32 %a2, 3
  store i32 %b2, ptr %p2
  %p3 = getelementptr i32, ptr %p, i64 3
  %a3 = load i32, ptr %p3
  %b3 = mul i32 %a3, 3
  store i32 %b3, ptr %p3
  ret void
}

; These buffers may overlap, so nothing is combined until the stores have been delayed.
; VECTOR-LABEL: @copy(
; VECTOR-NOT:   x i32>
; BOTH:         stores.delayed:
; BOTH:         store <4 x i32>
define void @copy(ptr %p, ptr %q) {
  %p0 = getelementptr i32, ptr %p, i64 0
  %q0 = getelementptr i32, ptr %q, i64 0
  %a0 = load i32, ptr %p0
  store i32 %a0, ptr %q0
  %p1 = getelementptr i32, ptr %p, i64 1
  %q1 = getelementptr i32, ptr %q, i64 1
  %a1 = load i32, ptr %p1
  store i32 %a1, ptr %q1
  %p2 = getelementptr i32, ptr %p, i64 2
  %q2 = getelementptr i32, ptr %q, i64 2
  %a2 = load i32, ptr %p2
  store i32 %a2, ptr %q2
  %p3 = getelementptr i32, ptr %p, i64 3
  %q3 = getelementptr i32, ptr %q, i64 3
  %a3 = load i32, ptr %p3
  store i32 %a3, ptr %q3
  ret void
}
