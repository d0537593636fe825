; RUN: rvx-opt %this -p inline-all | FileCheck %this --check-prefixes=CHECK,ALL
; RUN: rvx-opt %this -p 'inline-all<2>' | FileCheck %this --check-prefixes=CHECK,NONE
; CHECK-LABEL: define void @k(
; ALL-NEXT: store i32 1
; NONE-NEXT: call void @small(
; CHECK-NEXT: call void @recursive()

; RUN: not rvx-opt %this -p 'inline-all<many>' 2>&1 | FileCheck %this --check-prefix=WRONG
; WRONG: error: inline-all takes a number of instructions, and not 'many'
define void @k(ptr %p) {
  call void @small(ptr %p)
  call void @recursive()
  ret void
}
define void @small(ptr %p) {
  store i32 1, ptr %p
  ret void
}
define void @recursive() {
  call void @recursive()
  ret void
}
