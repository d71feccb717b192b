define float @f(<2 x float> %v, i32 %lane) {
  %r = extractelement <2 x float> %v, i32 %lane
  ret float %r
}
