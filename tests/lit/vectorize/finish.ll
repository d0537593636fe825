; RUN: rvx-opt %this -p define-vector-operands | FileCheck %this --check-prefix ZEROS
; RUN: rvx-opt %this -p restore-mask-reductions | FileCheck %this --check-prefix REDUCE
; RUN: rvx-opt %this -p mask-increments | FileCheck %this --check-prefix COUNT
; RUN: rvx-opt %this -p keep-comparisons-in-place | FileCheck %this --check-prefix KEEP
; RUN: rvx-opt %this -p hide-loop-bases | FileCheck %this --check-prefix HIDE
; RUN: rvx-opt %this -k counts -p finish-chunk-function | FileCheck %this --check-prefix COUNT

target datalayout = "e-m:e-p:64:64-i64:64-i128:128-n32:64-S128"

; ZEROS: shufflevector <2 x i32> %third, <2 x i32> zeroinitializer
define <4 x i32> @word(<2 x i32> %third) {
  %fourth = freeze <2 x i32> poison
  %both = shufflevector <2 x i32> %third, <2 x i32> %fourth, <4 x i32> <i32 0, i32 2, i32 1, i32 3>
  ret <4 x i32> %both
}

; ZEROS: @llvm.masked.scatter.{{.*}}(<8 x i32> zeroinitializer,
; ZEROS: store <8 x i32> poison
define void @padding(<8 x ptr> %pointers, <8 x i1> %mask, ptr %p) {
  call void @llvm.masked.scatter.v8i32.v8p0(<8 x i32> poison, <8 x ptr> align 4 %pointers, <8 x i1> %mask)
  store <8 x i32> poison, ptr %p
  ret void
}

; REDUCE-LABEL: @tests(
; REDUCE:       %[[ANY:.*]] = call i1 @llvm.vector.reduce.or.v8i1(<8 x i1> %mask)
; REDUCE-NEXT:  xor i1 %[[ANY]], true
; REDUCE:       call i1 @llvm.vector.reduce.and.v8i1(<8 x i1> %mask)
; REDUCE:       %pattern = icmp eq i8 %bits, 5
define void @tests(<8 x i1> %mask, ptr %p) {
  %bits = bitcast <8 x i1> %mask to i8
  %none = icmp eq i8 %bits, 0
  store i1 %none, ptr %p
  %all = icmp eq i8 %bits, -1
  store i1 %all, ptr %p
  %pattern = icmp eq i8 %bits, 5
  store i1 %pattern, ptr %p
  ret void
}

; COUNT-LABEL: @counts(
; COUNT-NEXT:  %[[MORE:.*]] = add <8 x i32> %count, splat (i32 1)
; COUNT-NEXT:  %[[UP:.*]] = select <8 x i1> %mask, <8 x i32> %[[MORE]], <8 x i32> %count
; COUNT-NEXT:  add <8 x i32> %[[UP]], splat (i32 -1)
; COUNT:       %wide = zext <8 x i8> %bytes
; COUNT-NEXT:  %sum = add
define <8 x i32> @counts(<8 x i1> %mask, <8 x i32> %count, <8 x i8> %bytes) {
  %one = zext <8 x i1> %mask to <8 x i32>
  %up = add <8 x i32> %count, %one
  %minus_one = sext <8 x i1> %mask to <8 x i32>
  %down = add <8 x i32> %minus_one, %up
  %wide = zext <8 x i8> %bytes to <8 x i32>
  %sum = add <8 x i32> %down, %wide
  ret <8 x i32> %sum
}

; KEEP-LABEL: @comparisons(
; KEEP:       %near = icmp
; KEEP-NEXT:  store
; KEEP-NEXT:  %far = icmp
; KEEP-NEXT:  %[[KEPT:.*]] = freeze <8 x i1> %far
; KEEP:       ret <8 x i1> %[[KEPT]]
define <8 x i1> @comparisons(<8 x i32> %a, <8 x i32> %b, ptr %p) {
entry:
  %near = icmp eq <8 x i32> %a, %b
  store <8 x i1> %near, ptr %p
  %far = icmp ult <8 x i32> %a, %b
  br label %later
later:
  ret <8 x i1> %far
}

; HIDE-LABEL: @bases(
; HIDE:       %[[ROW:.*]] = freeze ptr %row
; HIDE:       %from = getelementptr i32, ptr %[[ROW]], i64 %k
; HIDE:       %to = getelementptr i32, ptr %field, i64 %k
define void @bases(ptr %p, i64 %y, i1 %flag) {
entry:
  %row = getelementptr [100 x i32], ptr %p, i64 %y
  %field = getelementptr i8, ptr %p, i64 64
  br label %loop
loop:
  %k = phi i64 [0, %entry], [%next, %loop]
  %from = getelementptr i32, ptr %row, i64 %k
  %to = getelementptr i32, ptr %field, i64 %k
  %value = load i32, ptr %from
  store i32 %value, ptr %to
  %next = add i64 %k, 1
  br i1 %flag, label %loop, label %done
done:
  ret void
}
