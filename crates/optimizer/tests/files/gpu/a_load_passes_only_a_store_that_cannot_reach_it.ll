; passes: gather-loads
; run: 4 0 => 3 4 12 3
; run: 4 7 => 3 4 28 3
define ptx_kernel void @k(ptr %m, i32 %n, i32 %at) {
entry:
  %second = getelementptr i32, ptr %m, i32 1
  %third = getelementptr i32, ptr %m, i32 2
  %any = getelementptr i32, ptr %m, i32 %at
  br label %loop
loop:
  %i = phi i32 [0, %entry], [%next, %loop]
  %next = add i32 %i, 1
  store i32 %i, ptr %m
  %a = load i32, ptr %third
  store i32 %next, ptr %second
  %b = load i32, ptr %any
  %c = mul i32 %b, %next
  store i32 %c, ptr %third
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}
