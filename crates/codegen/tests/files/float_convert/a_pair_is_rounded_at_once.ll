define <2 x half> @f(<2 x float> %v) {
  %r = fptrunc <2 x float> %v to <2 x half>
  ret <2 x half> %r
}
