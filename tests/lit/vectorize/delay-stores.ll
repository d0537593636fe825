; RUN: rvx-opt %this -p delay-stores | FileCheck %this

target datalayout = "e-m:e-p:64:64-i64:64-i128:128-n32:64-S128"

declare void @effect()

; CHECK-LABEL: @copy(
; CHECK:       br i1 %{{.*}}, label %stores.delayed, label %[[ORDERED:.*]], !prof
; CHECK:       stores.delayed:
; CHECK:       %a = load
; CHECK-NOT:   store
; CHECK:       %b = load
; CHECK:       store i32 %a
; CHECK-NEXT:  store i32 %b
; CHECK:       [[ORDERED]]:
; CHECK-NEXT:  load
; CHECK-NEXT:  store
define void @copy(ptr %p, ptr %q) {
  %a = load i32, ptr %p
  store i32 %a, ptr %q
  %p1 = getelementptr i32, ptr %p, i64 1
  %b = load i32, ptr %p1
  %q1 = getelementptr i32, ptr %q, i64 1
  store i32 %b, ptr %q1
  ret void
}

; The second load reads what the first store wrote.
; CHECK-LABEL: @overlap(
; CHECK-NOT:   br
define void @overlap(ptr %p, ptr %q) {
  %a = load i32, ptr %p
  store i32 %a, ptr %p
  %p1 = getelementptr i32, ptr %p, i64 0
  %b = load i32, ptr %p1
  %q1 = getelementptr i32, ptr %q, i64 1
  store i32 %b, ptr %q1
  ret void
}

; CHECK-LABEL: @call_between(
; CHECK-NOT:   br
; CHECK:       ret void
define void @call_between(ptr %p, ptr %q) {
  %a = load i32, ptr %p
  store i32 %a, ptr %q
  call void @effect()
  %p1 = getelementptr i32, ptr %p, i64 1
  %b = load i32, ptr %p1
  %q1 = getelementptr i32, ptr %q, i64 1
  store i32 %b, ptr %q1
  ret void
}
