; passes: split-phis, simplify, dead-code
; run: 10 => 55
define ptx_kernel void @k(ptr %m, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [0, %entry], [%next, %loop]
  %pair = phi { i32, i32 } [{ i32 0, i32 1 }, %entry], [%both, %loop]
  %a = extractvalue { i32, i32 } %pair, 0
  %b = extractvalue { i32, i32 } %pair, 1
  %c = add i32 %a, %b
  %one = insertvalue { i32, i32 } poison, i32 %b, 0
  %both = insertvalue { i32, i32 } %one, i32 %c, 1
  %next = add nsw i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  store i32 %b, ptr %m
  ret void
}
