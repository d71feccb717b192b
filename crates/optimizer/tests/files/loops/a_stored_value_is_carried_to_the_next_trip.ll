; passes: load-phis
; run: 4 => 0 81
define ptx_kernel void @k(ptr %m, i32 %n) {
entry:
  %cell = getelementptr i32, ptr %m, i32 1
  br label %loop
loop:
  %i = phi i32 [0, %entry], [%next, %loop]
  %v = load i32, ptr %cell
  %w = mul i32 %v, 3
  store i32 %w, ptr %cell
  %next = add nsw i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}
