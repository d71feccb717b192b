; passes: twin-lanes, simplify, dead-code
; target: sm_100
define void @halves(<2 x half> %a, <2 x half> %b, half %scale, ptr %first, ptr %second) {
  %a0 = extractelement <2 x half> %a, i32 0
  %b0 = extractelement <2 x half> %b, i32 0
  %sum0 = fadd half %a0, %b0
  %low = fmul half %sum0, %scale
  store half %low, ptr %first
  %a1 = extractelement <2 x half> %a, i32 1
  %b1 = extractelement <2 x half> %b, i32 1
  %sum1 = fadd half %a1, %b1
  %high = fmul half %sum1, %scale
  store half %high, ptr %second
  ret void
}

define float @widened(<2 x half> %a, float %mean) {
  %a0 = extractelement <2 x half> %a, i32 0
  %x = fpext half %a0 to float
  %low = fsub float %x, %mean
  %a1 = extractelement <2 x half> %a, i32 1
  %y = fpext half %a1 to float
  %high = fsub float %y, %mean
  %crossed = fmul float %low, %high
  ret float %crossed
}
