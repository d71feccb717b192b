; passes: peel, simplify, dead-code, tidy-blocks
; run: 1 => 100
; run: 2 => 101
; run: 5 => 110
define ptx_kernel void @k(ptr %m, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [0, %entry], [%next, %loop]
  %s = phi i32 [0, %entry], [%t, %loop]
  %is_first = phi i1 [true, %entry], [false, %loop]
  %v = select i1 %is_first, i32 100, i32 %i
  %t = add i32 %s, %v
  %next = add nsw i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  store i32 %t, ptr %m
  ret void
}
