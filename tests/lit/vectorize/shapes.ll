; RUN: rvx-opt %this --local 64,4 -q -k arithmetic -p 'print<shapes><x=16>' | FileCheck %this --match-full-lines
; RUN: rvx-opt %this --local 64 -q -k index --max-buffer 4294967296 -p 'print<shapes><x=16>' \
; RUN:   | FileCheck %this --match-full-lines --check-prefix INDEX
; RUN: rvx-opt %this --local 4,16 -q -k arithmetic -p 'print<shapes><y=16>,print<shapes><x=4;y=4>' \
; RUN:   | FileCheck %this --match-full-lines --check-prefix LAYOUT

target datalayout = "e-m:e-p:64:64-i64:64-i128:128-n32:64-S128"
declare i32 @__rvx_local_id(i32) memory(none) speculatable nounwind willreturn

; The ids depend on how the lanes are laid out.
; LAYOUT:      x: uniform
; LAYOUT-NEXT: y: stride 1
; LAYOUT:      x: varying
; LAYOUT-NEXT: y: varying
define void @arithmetic(i32 %n, ptr %p) {
  %x = call i32 @__rvx_local_id(i32 0)
  %y = call i32 @__rvx_local_id(i32 1)

; Strides follow arithmetic.
; CHECK: row: uniform
  %row = mul i32 %y, %n
; CHECK: sum: stride 1
  %sum = add i32 %x, %n
; CHECK: falling: stride -3
  %thrice = mul i32 %x, 3
  %falling = sub i32 %n, %thrice
; CHECK: scaled: stride unknown
  %scaled = mul i32 %x, %n
; CHECK: square: varying
  %square = mul i32 %x, %x
; CHECK: inverted: stride -1
  %inverted = xor i32 %x, -1

; The first lane's id is a multiple of 16.
; CHECK: tile: uniform
  %tile = lshr i32 %x, 4
; CHECK: loaded: uniform
  %at = getelementptr float, ptr %p, i32 %tile
  %loaded = load float, ptr %at
; CHECK: low5: stride 1
  %low5 = and i32 %x, 31
; CHECK: low3: varying
  %low3 = and i32 %x, 7
; CHECK: partner: varying
  %partner = xor i32 %x, 1
; CHECK: unaligned: stride 1, guarded
  %unaligned = and i32 %sum, 31

; What cannot be proved is guarded.
; CHECK: column: stride 1, guarded
  %column = urem i32 %x, %n
; CHECK: quotient: stride 0, guarded
  %quotient = sdiv i32 %x, %n
; CHECK: third: varying
  %third = udiv i32 %x, 3
; CHECK: clamped: stride 1, guarded
  %clamped = call i32 @llvm.smin.i32(i32 %x, i32 %n)
; CHECK: signed: stride 1
; CHECK: unsigned: stride 1, guarded
  %exact = add nsw i32 %x, %n
  %signed = sext i32 %exact to i64
  %unsigned = zext i32 %exact to i64

; CHECK: low: varying, mostly uniform
  %low = icmp slt i32 %x, %n
; CHECK: big: varying
  %big = icmp sgt i32 %square, %n
; CHECK: both: varying, with a scalar test
  %both = and i1 %low, %big
; CHECK: real: varying
  %real = sitofp i32 %x to float
; CHECK: ticket: varying
  %ticket = atomicrmw add ptr %p, i32 1 monotonic
  ret void
}

; In a buffer of 4 GiB the index of a word cannot wrap, but that of a byte can.
; INDEX: byte: stride 1, guarded
; INDEX: word: stride 4
; INDEX: loose: stride 4, guarded
define void @index(ptr addrspace(1) %p, i32 %n) {
  %x = call i32 @__rvx_local_id(i32 0)
  %sum = add i32 %x, %n
  %i = zext i32 %sum to i64
  %byte = getelementptr inbounds i8, ptr addrspace(1) %p, i64 %i
  %word = getelementptr inbounds i32, ptr addrspace(1) %p, i64 %i
  %loose = getelementptr i32, ptr addrspace(1) %p, i64 %i
  ret void
}
