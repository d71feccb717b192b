; passes: fast-forward, simplify, dead-code, tidy-blocks
; run: 14 => 2 0
; run: 6 => 2 0
; run: 9 => 1 0
define ptx_kernel void @k(ptr %m, i32 %n) {
entry:
  %short = trunc i32 %n to i8
  br label %chunks
chunks:
  %length = phi i32 [%n, %entry], [%rest, %chunks]
  %rest = add i32 %length, -4
  %has_chunk = icmp uge i32 %rest, 4
  br i1 %has_chunk, label %chunks, label %between
between:
  store i32 %rest, ptr %m
  br label %wrapping
wrapping:
  %left = phi i8 [%short, %between], [%fewer, %wrapping]
  %fewer = add i8 %left, -3
  %goes_on = icmp uge i8 %fewer, 2
  br i1 %goes_on, label %wrapping, label %done
done:
  %wide = zext i8 %fewer to i32
  %p = getelementptr i32, ptr %m, i32 1
  store i32 %wide, ptr %p
  ret void
}
