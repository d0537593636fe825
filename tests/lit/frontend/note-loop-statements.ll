; What Clang's names of blocks say about the source's loops becomes metadata, and the names go.
; RUN: rvx-opt %this -p note-loop-statements | FileCheck %this --implicit-check-not=for.cond
; CHECK: br i1 {{.*}} !rvx.loop.start
; CHECK: br label %{{[0-9]+}}{{$}}
; CHECK: br label {{.*}} !rvx.loop.end
; CHECK: ret void, !rvx.label
; CHECK: "rvx-source-order"
define void @f(i1 %more) {
entry:
  br label %for.cond
for.cond:
  br i1 %more, label %for.body, label %for.end
for.body:
  call void @_Z17sub_group_barrierj(i32 1)
  br label %for.cond
for.end:
  br label %out
out:
  ret void
}
declare void @_Z17sub_group_barrierj(i32)
