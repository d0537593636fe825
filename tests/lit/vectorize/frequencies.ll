; RUN: rvx-opt %this --local 64 -q -p 'print<frequencies>' | FileCheck %this

target datalayout = "e-m:e-p:64:64-i64:64-i128:128-n32:64-S128"
declare i32 @__rvx_local_id(i32) memory(none) speculatable nounwind willreturn

declare void @slow_path() noinline

define void @item(i1 %a, i1 %b, i1 %c, i1 %d, i32 %n) {
entry:
  %x = call range(i32 0, 64) i32 @__rvx_local_id(i32 0)
; 16 of the 64 local ids pass.
; CHECK: by_id: 0.250 of entry
  %low = icmp ult i32 %x, 16
  br i1 %low, label %by_id, label %second
by_id:
  br label %second
; CHECK: second: 1.000 of entry
second:
  br i1 %a, label %in_bounds, label %third
; CHECK: in_bounds: 0.900 of second
in_bounds:
  br label %third
third:
  br i1 %b, label %rare, label %fourth
; CHECK: rare: 0.001 of third
rare:
  call void @slow_path()
  br label %fourth
fourth:
  br i1 %c, label %weighted, label %fifth, !prof !{!"branch_weights", i32 1, i32 4}
; CHECK: weighted: 0.200 of fourth
weighted:
  br label %fifth
fifth:
  br i1 %d, label %left, label %right
; CHECK-DAG: left: 0.500 of fifth
; CHECK-DAG: right: 0.500 of fifth
left:
  br label %before
right:
  br label %before
before:
  br label %counted
; CHECK: counted: exactly 100 trips
counted:
  %i = phi i32 [0, %before], [%next_i, %counted]
  %next_i = add i32 %i, 1
  %more_i = icmp ult i32 %next_i, 100
  br i1 %more_i, label %counted, label %between
between:
  br label %unknown
; CHECK: unknown: about 24 trips
unknown:
  %j = phi i32 [0, %between], [%next_j, %unknown]
  %next_j = add i32 %j, 1
  %more_j = icmp ult i32 %next_j, %n
  br i1 %more_j, label %unknown, label %done
done:
  ret void
}
