define float @f(float %a, float %b) {
  %product = fmul float %a, %b
  %r = fadd contract float %product, 1.0
  ret float %r
}
