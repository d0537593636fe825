; RUN: rvx-opt %this --local 1024 --vlen 128 -p vectorize | FileCheck %this --check-prefix WIDTH -DLANES=32
; RUN: rvx-opt %this --local 1024 --vlen 256 -p vectorize | FileCheck %this --check-prefix WIDTH -DLANES=64
; RUN: rvx-opt %this --local 1024 --vlen 512 -p vectorize | FileCheck %this --check-prefix WIDTH -DLANES=128
; RUN: rvx-opt %this --local 1024 --vlen 1024 -p vectorize | FileCheck %this --check-prefix WIDTH -DLANES=256
; RUN: rvx-opt %this --local 64 --isa rv64gc --vlen 0 -p vectorize | FileCheck %this --check-prefixes NO-UNIT,SAME
; RUN: rvx-opt %this --local 64 -p vectorize | FileCheck %this --check-prefix FULL --implicit-check-not masked
; RUN: rvx-opt %this --local 125 -p vectorize | FileCheck %this --check-prefix TAIL
; RUN: rvx-opt %this --local 61 -p vectorize | FileCheck %this --check-prefix SHORT
; RUN: rvx-opt %this --local 32,32 -k transposed -p vectorize | FileCheck %this --check-prefix TRANSPOSED
; RUN: rvx-opt %this --local 16 -k records -p vectorize | FileCheck %this --check-prefix RECORDS
; RUN: rvx-opt %this --local 64 -k costly -p vectorize | FileCheck %this --check-prefix COSTLY

target datalayout = "e-m:e-p:64:64-i64:64-i128:128-n32:64-S128"
declare i32 @__rvx_local_id(i32) memory(none) speculatable nounwind willreturn

; The chunk follows the vector length, and is masked only where lanes may be idle.
; WIDTH:   "rvx-chunk"="[[LANES]],1,1"
; NO-UNIT: remark: no lanes: the device has no vector unit
; SAME:    %new = add i32 %old, %n
; FULL:    store <64 x i32>
; TAIL:    @llvm.masked.store
; SHORT:   @llvm.vp.store.v64i32.{{.*}}, i32 61)
define void @increment(ptr addrspace(1) %p, i32 %n) {
  %x = call i32 @__rvx_local_id(i32 0)
  %i = zext i32 %x to i64
  %own = getelementptr inbounds i32, ptr addrspace(1) %p, i64 %i
  %old = load i32, ptr addrspace(1) %own
  %new = add i32 %old, %n
  store i32 %new, ptr addrspace(1) %own
  ret void
}

; The lanes run along the dimension that is contiguous.
; TRANSPOSED: "rvx-chunk"="1,32,1"
define void @transposed(ptr addrspace(1) %q, i32 %n) {
  %x = call i32 @__rvx_local_id(i32 0)
  %y = call i32 @__rvx_local_id(i32 1)
  %row = mul nsw i32 %x, %n
  %index = add nsw i32 %row, %y
  %wide = sext i32 %index to i64
  %at = getelementptr inbounds i32, ptr addrspace(1) %q, i64 %wide
  store i32 %n, ptr addrspace(1) %at
  ret void
}

; RECORDS: @llvm.riscv.seg3.store
define void @records(ptr addrspace(1) %q) {
  %x = call i32 @__rvx_local_id(i32 0)
  %i = zext i32 %x to i64
  %record = getelementptr inbounds [3 x i32], ptr addrspace(1) %q, i64 %i
  store i32 %x, ptr addrspace(1) %record
  %second = getelementptr inbounds i32, ptr addrspace(1) %record, i64 1
  store i32 %x, ptr addrspace(1) %second
  %third = getelementptr inbounds i32, ptr addrspace(1) %record, i64 2
  store i32 %x, ptr addrspace(1) %third
  ret void
}

; The candidates are copies. When none pays, the kernel keeps its hint, is marked as scalar, and no copy is left.
; COSTLY:      remark: no lanes: an estimated
; COSTLY:      define void @costly(
; COSTLY:      call void @llvm.assume
; COSTLY-NOT:  define
; COSTLY:      "rvx-no-lanes"
define void @costly(ptr addrspace(1) %p, i1 %flag, i32 %n) {
entry:
  %x = call i32 @__rvx_local_id(i32 0)
  call void @llvm.assume(i1 %flag)
  switch i32 %n, label %work []
work:
  %own = getelementptr i32, ptr addrspace(1) %p, i32 %x
  %index = load volatile i32, ptr addrspace(1) %own
  %at = getelementptr i32, ptr addrspace(1) %p, i32 %index
  store volatile i32 %index, ptr addrspace(1) %at
  ret void
}
