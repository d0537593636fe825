; RUN: rvx-opt %this --local 64 -q -k uniform -p 'print<masks><x=16>,print<shapes><x=16>' \
; RUN:   | FileCheck %this --check-prefix UNIFORM --match-full-lines
; RUN: rvx-opt %this --local 64 -q -k divergent -p 'print<masks><x=16>,print<shapes><x=16>' \
; RUN:   | FileCheck %this --check-prefix DIVERGENT --match-full-lines

target datalayout = "e-m:e-p:64:64-i64:64-i128:128-n32:64-S128"
declare i32 @__rvx_local_id(i32) memory(none) speculatable nounwind willreturn

; A uniform branch needs no mask.
; UNIFORM-DAG: then: mask of entry
; UNIFORM-DAG: inner: mask of entry
; UNIFORM-DAG: else: mask of entry
; UNIFORM-DAG: join: mask of entry
; UNIFORM:     v: uniform
; UNIFORM:     real: uniform
define void @uniform(i32 %n, i1 %flag) {
entry:
  %x = call i32 @__rvx_local_id(i32 0)
  %low = icmp slt i32 %x, %n
  br i1 %flag, label %then, label %else
then:
  br i1 %flag, label %inner, label %inner_join
inner:
  br label %inner_join
inner_join:
  %kept = phi i32 [1, %then], [2, %inner]
  br label %join
else:
  br label %join
join:
  %v = phi i32 [%kept, %inner_join], [3, %else]
  %real = phi float [1.0, %inner_join], [3.0, %else]
  ret void
}

; Lanes diverge and reconverge. The uniform branch within one side is still a branch.
; DIVERGENT:     entry: mask of entry, diverges
; DIVERGENT-DAG: then: mask of then, may be empty
; DIVERGENT-DAG: inner: mask of then
; DIVERGENT-DAG: else: mask of else, may be empty
; DIVERGENT-DAG: join: mask of entry, joins
; DIVERGENT:     low: varying, mostly uniform
; DIVERGENT:     kept: uniform
; DIVERGENT:     v: varying
; DIVERGENT:     real: varying
define void @divergent(i32 %n, i1 %flag) {
entry:
  %x = call i32 @__rvx_local_id(i32 0)
  %low = icmp slt i32 %x, %n
  br i1 %low, label %then, label %else
then:
  br i1 %flag, label %inner, label %inner_join
inner:
  br label %inner_join
inner_join:
  %kept = phi i32 [1, %then], [2, %inner]
  br label %join
else:
  br label %join
join:
  %v = phi i32 [%kept, %inner_join], [3, %else]
  %real = phi float [1.0, %inner_join], [3.0, %else]
  ret void
}
