; passes: unswitch, simplify, dead-code, tidy-blocks
; run: 3 0 => 6
; run: 3 1 => 24
; run: 3 2 => 15
; run: 3 7 => 15
define ptx_kernel void @k(ptr %m, i32 %n, i32 %mode) {
entry:
  br label %loop
loop:
  %i = phi i32 [0, %entry], [%next, %join]
  %s = phi i32 [0, %entry], [%t, %join]
  %next = add nsw i32 %i, 1
  switch i32 %mode, label %other [ i32 0, label %join  i32 1, label %far ]
far:
  %p = getelementptr [2 x i32], ptr %m, i32 %next, i32 4
  %x = load i32, ptr %p
  br label %join
other:
  br label %join
join:
  %v = phi i32 [%next, %loop], [%x, %far], [5, %other]
  %t = add i32 %s, %v
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  store i32 %t, ptr %m
  ret void
}
