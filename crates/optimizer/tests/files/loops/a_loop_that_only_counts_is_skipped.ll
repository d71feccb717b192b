; passes: fast-forward, simplify, dead-code, tidy-blocks
; run: -1 => 3
; run: 1 => 3
; run: 1000 => 3000
define ptx_kernel void @k(ptr %m, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [0, %entry], [%next, %loop]
  %s = phi i32 [0, %entry], [%t, %loop]
  %t = add i32 %s, 3
  %next = add nsw i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  store i32 %t, ptr %m
  ret void
}
