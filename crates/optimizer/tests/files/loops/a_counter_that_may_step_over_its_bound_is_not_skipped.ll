; passes: fast-forward, simplify, dead-code, tidy-blocks
; run: 5 => 1
; run: -1073741824 => 2
; run: -1000000000 => 5
define ptx_kernel void @k(ptr %m, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [0, %entry], [%next, %loop]
  %s = phi i32 [0, %entry], [%t, %loop]
  %t = add i32 %s, 1
  %next = add i32 %i, 1610612736
  %more = icmp ult i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  store i32 %t, ptr %m
  ret void
}
