; passes: promote-in-loops, simplify, dead-code, tidy-blocks
; run: 1 3 => 0 4 2
; run: 2 3 => 0 1 6
define ptx_kernel void @k(ptr %m, i32 %at, i32 %n) {
entry:
  %total = getelementptr i32, ptr %m, i32 %at
  br label %loop
loop:
  %i = phi i32 [0, %entry], [%next, %loop]
  %p = getelementptr i32, ptr %m, i32 %i
  %x = load i32, ptr %p
  %s = load i32, ptr %total
  %t = add i32 %s, %x
  store i32 %t, ptr %total
  %next = add i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}
