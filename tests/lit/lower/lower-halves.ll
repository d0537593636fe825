; RUN: rvx-opt %this -p lower-halves | FileCheck %this
; RUN: rvx-opt %this --isa rv64gcv_zvfhmin -p lower-halves | FileCheck %this --check-prefix=NATIVE
; NATIVE: fadd fast half

; CHECK-LABEL: @moves(
; CHECK-NEXT: load i16
; CHECK-NEXT: xor i16
; CHECK-NEXT: store i16
define void @moves(ptr %p) {
  %x = load half, ptr %p
  %negated = fneg half %x
  store half %negated, ptr %p
  ret void
}

; The sum stays a float in the loop, and no flag lets LLVM undo its rounding.
; CHECK-LABEL: @sums(
; CHECK: phi float
; CHECK-NOT: {{half|fast}}
; CHECK: done:
; CHECK: store i16
define void @sums(ptr %p) {
entry:
  br label %loop
loop:
  %sum = phi half [0.0, %entry], [%next, %loop]
  %x = load volatile half, ptr %p
  %next = fadd fast half %sum, %x
  %more = fcmp olt half %next, 9.0
  br i1 %more, label %loop, label %done
done:
  store half %next, ptr %p
  ret void
}

; CHECK-LABEL: @calls(
; CHECK: %[[ARGUMENT:.*]] = bitcast i16 %{{.*}} to half
; CHECK: call half @other(half %[[ARGUMENT]])
declare half @other(half)
define half @calls(half %x) {
  %square = fmul half %x, %x
  %result = call half @other(half %square)
  ret half %result
}
