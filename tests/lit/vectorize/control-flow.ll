; RUN: rvx-opt %this -p drop-hints | FileCheck %this --check-prefix HINTS
; RUN: rvx-opt %this -p fold-branches | FileCheck %this --check-prefix FOLD
; RUN: rvx-opt %this -p drop-dead-code | FileCheck %this --check-prefix DEAD
; RUN: rvx-opt %this -k tangled -p 'simplify-control-flow,print<block-order>' | FileCheck %this --check-prefix SIMPLE

target datalayout = "e-m:e-p:64:64-i64:64-i128:128-n32:64-S128"

; HINTS-LABEL: @hints(
; HINTS-NEXT:  alloca
; HINTS-NEXT:  store i32 1, ptr %variable, align 4{{$}}
; HINTS-NEXT:  call void @llvm.trap()
define void @hints(i1 %flag) {
  %variable = alloca i32
  call void @llvm.lifetime.start.p0(ptr %variable)
  call void @llvm.assume(i1 %flag)
  store i32 1, ptr %variable, !noalias !{!0}
  call void @llvm.trap()
  ret void
}

; FOLD-LABEL: @constant(
; FOLD-NOT:   never
; FOLD:       br i1 %flag, label %maybe, label %done
; FOLD-NOT:   never
define void @constant(i1 %flag) {
entry:
  br i1 false, label %never, label %test
never:
  br label %done
test:
  br i1 %flag, label %maybe, label %done
maybe:
  br label %done
done:
  ret void
}

; DEAD-LABEL: @cycle(
; DEAD-NOT:   %unused
; DEAD:       %used = phi
; DEAD-NOT:   %unused
; DEAD:       ret void
define void @cycle(ptr %p, i1 %flag) {
entry:
  br label %loop
loop:
  %unused = phi i32 [0, %entry], [%unused_next, %loop]
  %used = phi i32 [0, %entry], [%next, %loop]
  %unused_next = add i32 %unused, 1
  %next = add i32 %used, 1
  store i32 %next, ptr %p
  br i1 %flag, label %loop, label %done
done:
  ret void
}

; A switch into a loop with two entries. The printer refuses all but two-way branches and natural loops.
; SIMPLE:       end of
; SIMPLE-LABEL: define void @tangled(
; SIMPLE-NOT:   switch
define void @tangled(i32 %n, i1 %flag) {
entry:
  switch i32 %n, label %done [i32 1, label %one
                              i32 2, label %two]
one:
  br label %two
two:
  br i1 %flag, label %one, label %done
done:
  ret void
}

!0 = distinct !{!0, !1}
!1 = distinct !{!1}
