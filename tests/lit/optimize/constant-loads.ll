; RUN: rvx-opt %this -q -k reads_first -p 'print<constant-reads>' | FileCheck %this --check-prefix=FIRST
; FIRST: constant loads may be hoisted
; RUN: rvx-opt %this --local 16 -k reads_first -p lower-barriers,hoist-constant-loads | FileCheck %this
; CHECK-LABEL: @reads_first(
; CHECK: load i32, ptr addrspace(2) %factor
; CHECK: phi i32
; CHECK: store i32
define void @reads_first(ptr addrspace(1) %out, ptr addrspace(2) %factor) {
  %id = call i32 @__rvx_local_id(i32 0)
  %own = getelementptr i32, ptr addrspace(1) %out, i32 %id
  %x = load i32, ptr addrspace(2) %factor
  store i32 %x, ptr addrspace(1) %own
  ret void
}

; RUN: rvx-opt %this -q -k writes_first -p 'print<constant-reads>' | FileCheck %this --check-prefix=LATER
; LATER: constant loads may not be hoisted
define void @writes_first(ptr addrspace(1) %out, ptr addrspace(2) %factor) {
  store i32 1, ptr addrspace(1) %out
  %x = load i32, ptr addrspace(2) %factor
  ret void
}
declare i32 @__rvx_local_id(i32) memory(none) nounwind willreturn
