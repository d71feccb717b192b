; target: sm_100
define <2 x float> @fusable(<2 x float> %a, <2 x float> %b) {
  %product = fmul contract <2 x float> %a, %b
  %r = fadd contract <2 x float> %product, <float 1.0, float 2.0>
  ret <2 x float> %r
}

; ptxas would fuse a packed product into this sum.
define <2 x float> @strict(<2 x float> %a, <2 x float> %b) {
  %product = fmul contract <2 x float> %a, %b
  %r = fsub <2 x float> %product, %b
  ret <2 x float> %r
}
