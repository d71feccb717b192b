; passes: promote-in-loops, simplify, dead-code, tidy-blocks
; run: 6 9 => 6 1 2 3 4 5 6 7 8 3
; The store reaches the bound, and ends the loop early.
; run: 6 6 => 3 1 2 3 4 5 3
define ptx_kernel void @k(ptr %m, i32 %at, i32 %to) {
entry:
  %bound = getelementptr i32, ptr %m, i32 %at
  %target = getelementptr i32, ptr %m, i32 %to
  br label %loop
loop:
  %i = phi i32 [0, %entry], [%next, %join]
  %is_second = icmp eq i32 %i, 1
  br i1 %is_second, label %write, label %join
write:
  store i32 3, ptr %target
  br label %join
join:
  %next = add i32 %i, 1
  %n = load i32, ptr %bound
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  store i32 %next, ptr %m
  ret void
}
