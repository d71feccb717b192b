define i32 @join(i32 %a, i32 %b) {
  %low = call <2 x i8> asm "cvt.u16.u32 $0, $1;", "=h,r"(i32 %a)
  %high = call <2 x i8> asm "cvt.u16.u32 $0, $1;", "=h,r"(i32 %b)
  %all = shufflevector <2 x i8> %low, <2 x i8> %high, <4 x i32> <i32 0, i32 1, i32 2, i32 3>
  %word = bitcast <4 x i8> %all to i32
  %byte = extractelement <2 x i8> %high, i32 1
  %signed = sext i8 %byte to i32
  %unsigned = zext i8 %byte to i32
  %both = xor i32 %signed, %unsigned
  %r = xor i32 %word, %both
  ret i32 %r
}
