; RUN: rvx-opt %this --local 64 -q -k uniform -p 'print<masks><x=16>,print<shapes><x=16>' \
; RUN:   | FileCheck %this --check-prefix UNIFORM
; RUN: rvx-opt %this --local 64 -q -k varying -p 'print<masks><x=16>,print<shapes><x=16>' \
; RUN:   | FileCheck %this --check-prefix VARYING
; RUN: rvx-opt %this --local 64 -q -k escape -p 'print<masks><x=16>,print<shapes><x=16>' \
; RUN:   | FileCheck %this --check-prefix ESCAPE

target datalayout = "e-m:e-p:64:64-i64:64-i128:128-n32:64-S128"
declare i32 @__rvx_local_id(i32) memory(none) speculatable nounwind willreturn

; UNIFORM-NOT: divergent loop
; UNIFORM:     last: uniform
define void @uniform(i32 %n, i1 %flag) {
entry:
  %x = call i32 @__rvx_local_id(i32 0)
  %low = icmp slt i32 %x, %n
  br label %outer
outer:
  %i = phi i32 [%x, %entry], [%next_i, %after]
  br label %inner
inner:
  %j = phi i32 [0, %outer], [%next_j, %latch]
  br i1 %flag, label %escaped, label %latch
latch:
  %next_j = add i32 %j, 1
  %more = icmp slt i32 %next_j, %n
  br i1 %more, label %inner, label %after
after:
  %last = phi i32 [%j, %latch]
  %next_i = add i32 %i, 64
  br i1 %flag, label %outer, label %done
escaped:
  ret void
done:
  ret void
}

; A counter is uniform inside its loop, but not after lanes have left in different iterations.
; VARYING: inner: mask of inner, divergent loop
; VARYING: {{^}} i: stride 1{{$}}
; VARYING: {{^}} j: uniform
; VARYING: last: varying
define void @varying(i32 %n, i1 %flag) {
entry:
  %x = call i32 @__rvx_local_id(i32 0)
  %low = icmp slt i32 %x, %n
  br label %outer
outer:
  %i = phi i32 [%x, %entry], [%next_i, %after]
  br label %inner
inner:
  %j = phi i32 [0, %outer], [%next_j, %latch]
  br i1 false, label %escaped, label %latch
latch:
  %next_j = add i32 %j, 1
  %more = icmp slt i32 %next_j, %x
  br i1 %more, label %inner, label %after
after:
  %last = phi i32 [%j, %latch]
  %next_i = add i32 %i, 64
  br i1 %flag, label %outer, label %done
escaped:
  ret void
done:
  ret void
}

; A jump out of two loops makes both divergent.
; ESCAPE: outer: {{.*}} divergent loop
; ESCAPE: inner: {{.*}} divergent loop
; ESCAPE: escaped: {{.*}} accumulates
define void @escape(i32 %n, i1 %flag) {
entry:
  %x = call i32 @__rvx_local_id(i32 0)
  %low = icmp slt i32 %x, %n
  br label %outer
outer:
  %i = phi i32 [%x, %entry], [%next_i, %after]
  br label %inner
inner:
  %j = phi i32 [0, %outer], [%next_j, %latch]
  br i1 %low, label %escaped, label %latch
latch:
  %next_j = add i32 %j, 1
  %more = icmp slt i32 %next_j, %n
  br i1 %more, label %inner, label %after
after:
  %last = phi i32 [%j, %latch]
  %next_i = add i32 %i, 64
  br i1 %flag, label %outer, label %done
escaped:
  ret void
done:
  ret void
}
