; passes: neighbouring-phis, dead-code
; run: 10 3 => 16 24 13 21 19
define ptx_kernel void @k(ptr %out, i32 %start, i32 %trips) {
entry:
  %start8 = add nsw i32 %start, 8
  %start1 = add nsw i32 %start, 1
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %a = phi i32 [ %start, %entry ], [ %next_a, %loop ]
  %b = phi i32 [ %start8, %entry ], [ %next_b, %loop ]
  %old_a = phi i32 [ %start, %entry ], [ %a, %loop ]
  %old_b = phi i32 [ %start8, %entry ], [ %b, %loop ]
  %drifting = phi i32 [ %start1, %entry ], [ %next_drifting, %loop ]
  %next_a = add nsw i32 %a, %trips
  %next_b = add nsw i32 %b, %trips
  %next_drifting = add i32 %next_a, 3
  %next = add i32 %i, 1
  %again = icmp slt i32 %next, %trips
  br i1 %again, label %loop, label %done
done:
  store i32 %a, ptr %out
  %p1 = getelementptr i32, ptr %out, i32 1
  store i32 %b, ptr %p1
  %p2 = getelementptr i32, ptr %out, i32 2
  store i32 %old_a, ptr %p2
  %p3 = getelementptr i32, ptr %out, i32 3
  store i32 %old_b, ptr %p3
  %p4 = getelementptr i32, ptr %out, i32 4
  store i32 %drifting, ptr %p4
  ret void
}
