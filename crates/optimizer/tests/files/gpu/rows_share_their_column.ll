; passes: shared-columns, dead-code
; run: 2 5 3 => 46
define ptx_kernel void @k(ptr %p, i32 %first, i32 %second, i32 %column) {
  %row1 = getelementptr inbounds [4 x i32], ptr %p, i32 %first
  %row2 = getelementptr inbounds [8 x i32], ptr %p, i32 %second
  %a = getelementptr inbounds i32, ptr %row1, i32 %column
  %b = getelementptr inbounds i32, ptr %row2, i32 %column
  %x = load i32, ptr %a
  %y = load i32, ptr %b
  %mixed = xor i32 %x, %y
  %sum = add i32 %mixed, 14
  store i32 %sum, ptr %p
  ret void
}
