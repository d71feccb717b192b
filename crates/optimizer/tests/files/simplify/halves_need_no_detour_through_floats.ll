; passes: simplify, dead-code
define half @sum(half %a, half %b) {
  %x = fpext half %a to float
  %y = fpext half %b to float
  %sum = fadd contract float %x, %y
  %rounded = fptrunc float %sum to half
  ret half %rounded
}

define bfloat @doubled(bfloat %a) {
  %x = fpext bfloat %a to float
  %product = fmul float %x, 2.0
  %rounded = fptrunc float %product to bfloat
  ret bfloat %rounded
}

define bfloat @inexact_factor(bfloat %a) {
  %x = fpext bfloat %a to float
  %product = fmul float %x, 257.0
  %rounded = fptrunc float %product to bfloat
  ret bfloat %rounded
}

define bfloat @flushing(bfloat %a) "denormal-fp-math-f32"="preserve-sign,preserve-sign" {
  %x = fpext bfloat %a to float
  %product = fmul float %x, 2.0
  %rounded = fptrunc float %product to bfloat
  ret bfloat %rounded
}
