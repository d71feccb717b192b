; run: 2 => 9 9 2 3
; run: 7 => 9 9 9 3
; run: -1 => 0 1 2 3
define ptx_kernel void @k(ptr %p, i32 %n) optsize {
entry:
  br label %head
head:
  %i = phi i32 [ 0, %entry ], [ %next, %body ]
  %few = icmp slt i32 %n, 3
  br i1 %few, label %own, label %test
own:
  br label %test
test:
  %bound = phi i32 [ %n, %own ], [ 3, %head ]
  %more = icmp slt i32 %i, %bound
  br i1 %more, label %body, label %done
body:
  %cell = getelementptr i32, ptr %p, i32 %i
  store i32 9, ptr %cell
  %next = add nsw i32 %i, 1
  br label %head
done:
  ret void
}
