; passes: gather-loads
; run: 2 => 44 44
define ptx_kernel void @k(ptr %m, i32 %n) {
entry:
  %cell = getelementptr i32, ptr %m, i32 1
  br label %loop
loop:
  %i = phi i32 [0, %entry], [%next, %loop]
  %p = getelementptr i32, ptr %m, i32 %i
  %first = getelementptr i32, ptr %p, i32 8
  %a = load i32, ptr %first
  %triple = mul i32 %a, 3
  %second = getelementptr i32, ptr %p, i32 16
  %b = load i32, ptr %second
  %sum = add i32 %triple, %b
  store i32 %sum, ptr %m
  %again = load i32, ptr %m
  store i32 %again, ptr %cell
  %next = add nsw i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}
