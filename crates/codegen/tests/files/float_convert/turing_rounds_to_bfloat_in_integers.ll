; target: sm_75
define bfloat @f(float %x) {
  %r = fptrunc float %x to bfloat
  ret bfloat %r
}
