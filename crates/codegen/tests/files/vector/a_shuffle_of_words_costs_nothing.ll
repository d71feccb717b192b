define <2 x i32> @f(<4 x i32> %v) {
  %r = shufflevector <4 x i32> %v, <4 x i32> poison, <2 x i32> <i32 3, i32 0>
  ret <2 x i32> %r
}
