; RUN: rvx-opt %this -p drop-unread-stores | FileCheck %this --implicit-check-not='store i32 1'
; CHECK: store i32 2, ptr addrspace(1) %read
; CHECK: store i32 3, ptr addrspace(1) %visible
define void @item(ptr %a, ptr %b, ptr %c) {
  %unread = load ptr addrspace(1), ptr %a, !rvx.argument !{i32 0, i1 true, i1 true}
  store i32 1, ptr addrspace(1) %unread
  %read = load ptr addrspace(1), ptr %b, !rvx.argument !{i32 1, i1 true, i1 true}
  store i32 2, ptr addrspace(1) %read
  load i32, ptr addrspace(1) %read
  %visible = load ptr addrspace(1), ptr %c, !rvx.argument !{i32 2, i1 true, i1 false}
  store i32 3, ptr addrspace(1) %visible
  ret void
}
