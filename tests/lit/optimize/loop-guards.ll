; RUN: rvx-opt %this -p hoist-guards,simplifycfg | FileCheck %this
; RUN: rvx-opt %this -p unroll-decided-loops,instsimplify,simplifycfg | FileCheck %this --check-prefix UNROLL
; RUN: rvx-opt %this -p overlap-iterations | FileCheck %this --check-prefix OVERLAP

target datalayout = "e-m:e-p:64:64-i64:64-i128:128-n32:64-S128"

declare void @usual(i32)
declare void @rare(i32)

; The last of 16 chunks is tested, and so is a wrap on the way there.
; CHECK-LABEL: @bound(
; CHECK:       %[[LAST:.*]] = add i32 %[[FIRST:.*]], 960
; CHECK-NEXT:  icmp sle i32 %[[FIRST]], %[[LAST]]
; CHECK-NEXT:  icmp slt i32 %[[LAST]],
; CHECK:       {{^}}loop.sure:
; CHECK-NOT:   @rare
; CHECK:       br i1 %more.sure
; UNROLL-LABEL: @bound(
; UNROLL:       br i1 %more
define void @bound(i32 %first, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %id = add i32 %first, %i
  %all = icmp slt i32 %id, %n
  br i1 %all, label %full, label %masked, !prof !0
full:
  call void @usual(i32 %id)
  br label %latch
masked:
  call void @rare(i32 %id)
  br label %latch
latch:
  %next = add i32 %i, 64
  %more = icmp ne i32 %next, 1024
  br i1 %more, label %loop, label %done
done:
  ret void
}

; A step of 32 bytes keeps an address's alignment, however many trips there are.
; CHECK-LABEL: @aligned(
; CHECK:       icmp eq i3
; CHECK:       {{^}}loop.sure:
define void @aligned(i64 %start, i64 %n) {
entry:
  br label %loop
loop:
  %at = phi i64 [ %start, %entry ], [ %next, %latch ]
  %low = and i64 %at, 7
  %fits = icmp eq i64 %low, 0
  br i1 %fits, label %latch, label %apart, !prof !0
apart:
  call void @rare(i32 0)
  br label %latch
latch:
  %next = add i64 %at, 32
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

; A step of 4 does not, and a counter without known trips has no last value.
; CHECK-LABEL: @unproved(
; CHECK-NOT:   sure
; CHECK:       ret void
define void @unproved(i64 %start, i64 %n, ptr %p) {
entry:
  br label %loop
loop:
  %at = phi i64 [ %start, %entry ], [ %next, %latch ]
  %low = and i64 %at, 7
  %fits = icmp eq i64 %low, 0
  %below = icmp slt i64 %at, %n
  %both = and i1 %fits, %below
  br i1 %both, label %latch, label %apart, !prof !0
apart:
  call void @rare(i32 0)
  br label %latch
latch:
  %next = add i64 %at, 4
  %more = load volatile i1, ptr %p
  br i1 %more, label %loop, label %done
done:
  ret void
}

; UNROLL-LABEL: @first_chunk(
; UNROLL-NEXT:  entry:
; UNROLL-NEXT:  call void @usual(i32 0)
; UNROLL-NEXT:  ret void
define void @first_chunk() {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %some = icmp ult i32 %i, 16
  br i1 %some, label %work, label %latch
work:
  call void @usual(i32 %i)
  br label %latch
latch:
  %next = add i32 %i, 32
  %more = icmp ne i32 %next, 256
  br i1 %more, label %loop, label %done
done:
  ret void
}

; Six trips allow two copies with no remainder.
; OVERLAP-LABEL: @straight(
; OVERLAP:       br i1 %more, {{.*}} !llvm.loop
; OVERLAP:       !{!"llvm.loop.unroll.count", i32 2}
define void @straight(ptr %in, ptr %out) "tune-cpu"="spacemit-x60" {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %from = getelementptr <32 x i32>, ptr %in, i64 %i
  %to = getelementptr <32 x i32>, ptr %out, i64 %i
  %value = load <32 x i32>, ptr %from
  store <32 x i32> %value, ptr %to
  %next = add i64 %i, 1
  %more = icmp ne i64 %next, 6
  br i1 %more, label %loop, label %done
done:
  ret void
}

!0 = !{!"branch_weights", i32 200, i32 1}
