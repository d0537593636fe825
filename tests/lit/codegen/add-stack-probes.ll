; RUN: rvx-opt %this -k recurses -p add-stack-probes | FileCheck %this
; CHECK-LABEL: define void @recurses()
; CHECK-NEXT: call void @again()
; CHECK-LABEL: define void @again()
; CHECK: call void asm sideeffect "mv t0,
; RUN: rvx-opt %this -k returns -p add-stack-probes | FileCheck %this --check-prefix=NONE
; NONE-NOT: asm sideeffect
define void @recurses() {
  call void @again()
  ret void
}
define void @again() {
  call void @again()
  ret void
}
define void @returns() {
  ret void
}
