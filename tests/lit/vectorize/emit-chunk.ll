; RUN: rvx-opt %this --local 64 -k guarded -p 'emit-chunk<x=8>' | FileCheck %this --check-prefix GUARDED
; RUN: rvx-opt %this --local 64 -k branch -p 'emit-chunk<x=8>' | FileCheck %this --check-prefix BRANCH
; RUN: rvx-opt %this --local 64 -k serial -p 'emit-chunk<x=8>' | FileCheck %this --check-prefix SERIAL
; RUN: rvx-opt %this --local 64 -k counter -p 'emit-chunk<x=8>' | FileCheck %this --check-prefix COUNTER
; RUN: rvx-opt %this --local 64 -k fields --cpu spacemit-x60 -p 'emit-chunk<x=32>' | FileCheck %this --check-prefix FIELDS
; RUN: not rvx-opt %this --local 64 -p emit-chunk 2>&1 | FileCheck %this --check-prefix NO-CHUNK
; RUN: not rvx-opt %this --local 4 -p 'emit-chunk<x=8>' 2>&1 | FileCheck %this --check-prefix TOO-WIDE

target datalayout = "e-m:e-p:64:64-i64:64-i128:128-n32:64-S128"
declare i32 @__rvx_local_id(i32) memory(none) speculatable nounwind willreturn

; NO-CHUNK: a chunk has from 2 to 256 work-items
; TOO-WIDE: the parameter x takes a number from 1 to 4

; An address that is affine under a guard has a gather to fall back on.
; GUARDED: br i1 %{{.*}}, label %usual, label %rare
; GUARDED: usual:
; GUARDED: load <8 x i32>
; GUARDED: rare:
; GUARDED: @llvm.masked.gather
define void @guarded(ptr %p, ptr %q, i32 %n) {
  %x = call i32 @__rvx_local_id(i32 0)
  %column = call i32 @llvm.umin.i32(i32 %x, i32 %n)
  %wide = zext i32 %column to i64
  %from = getelementptr i32, ptr %p, i64 %wide
  %value = load i32, ptr %from
  %i = zext i32 %x to i64
  %to = getelementptr i32, ptr %q, i64 %i
  store i32 %value, ptr %to
  ret void
}

; A side that no lane takes is skipped, and inactive lanes neither divide nor store.
; BRANCH: %[[MASK:.*]] = freeze <8 x i1>
; BRANCH: @llvm.vector.reduce.or.v8i1(<8 x i1> %[[MASK]])
; BRANCH: label %active, label %empty
; BRANCH: @llvm.vp.udiv.v8i32({{.*}}, <8 x i1> %[[MASK]], i32 8)
; BRANCH: @llvm.masked.store.{{.*}}, <8 x i1> %[[MASK]])
define void @branch(ptr %p, i32 %n) {
entry:
  %x = call i32 @__rvx_local_id(i32 0)
  %i = zext i32 %x to i64
  %at = getelementptr i32, ptr %p, i64 %i
  %value = load i32, ptr %at
  %nonzero = icmp ne i32 %value, 0
  br i1 %nonzero, label %work, label %done
work:
  %ratio = udiv i32 %n, %value
  store i32 %ratio, ptr %at
  br label %done
done:
  ret void
}

; SERIAL: lane:
; SERIAL: call void @unknown(i32 %
; SERIAL: label %lane, label %lanes.done
declare void @unknown(i32)
define void @serial() {
  %x = call i32 @__rvx_local_id(i32 0)
  call void @unknown(i32 %x)
  ret void
}

; COUNTER: %[[TOTAL:.*]] = call i32 @llvm.vector.reduce.umax.v8i32
; COUNTER: atomicrmw umax ptr %{{.*}}, i32 %[[TOTAL]]
define void @counter(ptr %p) {
  %x = call i32 @__rvx_local_id(i32 0)
  %old = atomicrmw umax ptr %p, i32 %x monotonic
  ret void
}

; The load stops at the last lane's field.
; FIELDS: @llvm.vp.load.v64i8.{{.*}}, i32 63)
; FIELDS: trunc <32 x i16>
define void @fields(ptr %p, ptr %q) {
  %x = call i32 @__rvx_local_id(i32 0)
  %i = zext i32 %x to i64
  %from = getelementptr [2 x i8], ptr %p, i64 %i
  %value = load i8, ptr %from
  %to = getelementptr i8, ptr %q, i64 %i
  store i8 %value, ptr %to
  ret void
}
