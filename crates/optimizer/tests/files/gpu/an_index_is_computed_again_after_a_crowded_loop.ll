; passes: recompute
; run: 3 2 => 0 1 2 3 4 5 6 7 8 9 10 11 99 13 7
define ptx_kernel void @k(ptr %p, i32 %row, i32 %trips) {
entry:
  %index = shl i32 %row, 2
  %place = getelementptr i32, ptr %p, i32 %index
  %old = load i32, ptr %place
  %loaded_index = add i32 %old, 2
  %step = add i32 %row, 4
  store i32 0, ptr %place
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %sums = phi <32 x i32> [ zeroinitializer, %entry ], [ %more, %loop ]
  %more = insertelement <32 x i32> %sums, i32 %step, i32 5
  %next = add i32 %i, 1
  %again = icmp slt i32 %next, %trips
  br i1 %again, label %loop, label %done
done:
  store i32 99, ptr %place
  %other = getelementptr i32, ptr %p, i32 %loaded_index
  %sum = extractelement <32 x i32> %more, i32 5
  %same = and i32 %sum, %step
  store i32 %same, ptr %other
  ret void
}
