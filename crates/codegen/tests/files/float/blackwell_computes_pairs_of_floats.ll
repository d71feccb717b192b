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

; A sum takes the first product through bit casts, and none the second.
define <2 x half> @unsummed(<2 x float> %a, <2 x float> %b) {
  %summed = fmul <2 x float> %a, %a
  %bits = bitcast <2 x float> %summed to i64
  %same = bitcast i64 %bits to <2 x float>
  %sum = fadd <2 x float> %same, %b
  %product = fmul <2 x float> %sum, %b
  %r = fptrunc <2 x float> %product to <2 x half>
  ret <2 x half> %r
}
