define float @f(float %a, float %b) "denormal-fp-math-f32"="preserve-sign" {
  %exact = fdiv float %a, %b
  %rough = fdiv afn float %exact, %b
  %r = call afn float @llvm.sqrt.f32(float %rough)
  ret float %r
}
