; passes: pair-halves, simplify, dead-code
define <2 x half> @f(half %a, half %b, half %c) {
  %sum = fadd half %a, %c
  %difference = fsub half %b, %c
  %low = fmul half %sum, %a
  %high = fmul half %difference, %b
  %first = insertelement <2 x half> poison, half %low, i32 0
  %both = insertelement <2 x half> %first, half %high, i32 1
  ret <2 x half> %both
}
