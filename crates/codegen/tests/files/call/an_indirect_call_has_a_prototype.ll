define float @f(ptr %callee) {
  %r = call float %callee(i8 signext -1)
  ret float %r
}
