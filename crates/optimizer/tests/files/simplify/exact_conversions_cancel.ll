; passes: simplify, dead-code
define float @clamped(float %x, i1 %is_high) {
  %wide = fpext float %x to double
  %chosen = select i1 %is_high, double 1.0, double %wide
  %narrow = fptrunc double %chosen to float
  ret float %narrow
}

define i64 @through_double(i32 %x) {
  %real = sitofp i32 %x to double
  %whole = fptosi double %real to i64
  ret i64 %whole
}

define i32 @through_float(i32 %x) {
  %real = sitofp i32 %x to float
  %whole = fptosi float %real to i32
  ret i32 %whole
}
