; RUN: rvx-opt %this -q -k loop -p 'print<block-order>' | FileCheck %this
; RUN: not rvx-opt %this -q -k choice -p 'print<block-order>' 2>&1 | FileCheck %this --check-prefix REFUSED

target datalayout = "e-m:e-p:64:64-i64:64-i128:128-n32:64-S128"

; A loop's blocks stay together, wherever they are written, and its exit comes after its end.
; CHECK:      entry
; CHECK-NEXT: head: always after entry
; CHECK-NEXT: side: sometimes after head
; CHECK-NEXT: latch: always after head
; CHECK-NEXT: end of head:
; CHECK-NEXT: done: always after entry
define void @loop(i1 %a, i1 %b) {
entry:
  br label %head
head:
  br i1 %a, label %side, label %latch
done:
  ret void
latch:
  br i1 %b, label %head, label %done
side:
  br label %latch
}

; REFUSED: run simplify-control-flow on 'choice' first
define void @choice(i32 %n) {
entry:
  switch i32 %n, label %done [i32 1, label %done]
done:
  ret void
}
