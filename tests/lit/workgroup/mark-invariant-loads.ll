; What a `constant` argument points to is not invariant: the same buffer may be a `global` argument too.
; RUN: rvx-opt %this -p mark-invariant-loads | FileCheck %this
; CHECK: %pointer = load {{.*}} !invariant.load
; CHECK-NEXT: %pointee = load {{.*}}, align 4{{$}}
; CHECK-NEXT: %constant = load {{.*}} !invariant.load
@table = addrspace(2) constant i32 1
define void @item(ptr %arguments) {
  %pointer = load ptr addrspace(2), ptr %arguments
  %pointee = load i32, ptr addrspace(2) %pointer
  %constant = load i32, ptr addrspace(2) @table
  ret void
}
