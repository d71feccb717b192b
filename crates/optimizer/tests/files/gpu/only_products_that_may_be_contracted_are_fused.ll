; passes: fuse, dead-code
define float @fused(float %a, float %b, float %c) {
  %p = fmul contract float %a, %b
  %d = fsub contract float %c, %p
  ret float %d
}
define float @strict(float %a, float %b, float %c) {
  %p = fmul float %a, %b
  %s = fadd contract float %p, %c
  ret float %s
}
define float @also_stored(float %a, float %b, float %c, ptr %out) {
  %p = fmul contract float %a, %b
  store float %p, ptr %out
  %s = fadd contract float %p, %c
  ret float %s
}
