define i32 @f(ptr %p) {
  %bytes = load <4 x i8>, ptr %p, align 4
  %byte = extractelement <4 x i8> %bytes, i32 1
  %r = sext i8 %byte to i32
  ret i32 %r
}
