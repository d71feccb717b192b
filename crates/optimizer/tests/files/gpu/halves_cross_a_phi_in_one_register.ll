; passes: pack-phis, dead-code
; run: 1 => -1
; run: 9 => 7
define ptx_kernel void @k(ptr %m, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [0, %entry], [%next, %loop]
  %low = phi i16 [1, %entry], [%a, %loop]
  %high = phi i16 [2, %entry], [%b, %loop]
  %p = getelementptr i32, ptr %m, i32 %i
  %word = load <2 x i16>, ptr %p
  %a = extractelement <2 x i16> %word, i32 0
  %b = extractelement <2 x i16> %word, i32 1
  %next = add nsw i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  %d = sub i16 %low, %high
  %wide = sext i16 %d to i32
  store i32 %wide, ptr %m
  ret void
}
