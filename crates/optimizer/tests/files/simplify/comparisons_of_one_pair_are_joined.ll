; passes: simplify, dead-code
define i1 @stable_order(i32 %a, i32 %b, i1 %tie) {
  %less = icmp slt i32 %a, %b
  %greater = icmp slt i32 %b, %a
  %same = icmp eq i1 %less, %greater
  %first = select i1 %same, i1 %tie, i1 %less
  ret i1 %first
}

define i1 @mixed_signs(i32 %a, i32 %b) {
  %less = icmp slt i32 %a, %b
  %above = icmp ugt i32 %a, %b
  %both = and i1 %less, %above
  ret i1 %both
}

define i1 @at_most(float %a, float %b) {
  %less = fcmp ogt float %b, %a
  %equal = fcmp oeq float %a, %b
  %either = or i1 %less, %equal
  ret i1 %either
}

define i1 @either_is_nan(float %a, float %b) {
  %first = fcmp une float %a, %a
  %second = fcmp une float %b, %b
  %either = or i1 %first, %second
  ret i1 %either
}
