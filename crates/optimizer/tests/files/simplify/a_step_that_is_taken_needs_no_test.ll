; passes: simplify, dead-code
; run: 4 => 10
; run: 1 => 1
define ptx_kernel void @k(ptr %out, i32 %last) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 1, %entry ], [ %next, %loop ]
  %sum = phi i32 [ 0, %entry ], [ %kept, %loop ]
  %more = add i32 %sum, %i
  %again = icmp ult i32 %i, %last
  %step = zext i1 %again to i32
  %next = add nuw i32 %i, %step
  %kept = select i1 %again, i32 %more, i32 77
  br i1 %again, label %loop, label %done
done:
  store i32 %more, ptr %out
  ret void
}
