; passes: load-phis
; run: 6 => 4
define ptx_kernel void @k(ptr %p, i32 %count) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 1, %entry ], [ %next, %loop ]
  %best = phi ptr [ %p, %entry ], [ %better, %loop ]
  %place = getelementptr i32, ptr %p, i32 %i
  %old = load i32, ptr %best
  %new = load i32, ptr %place
  %is_better = icmp ult i32 %old, %new
  %better = select i1 %is_better, ptr %place, ptr %best
  %next = add i32 %i, 1
  %again = icmp slt i32 %next, %count
  br i1 %again, label %loop, label %done
done:
  store i32 %old, ptr %p
  ret void
}
