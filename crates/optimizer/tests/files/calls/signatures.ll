; passes: inline, signatures, sroa, simplify, dead-code

define void @visible(ptr %out, ptr byval(double) %in) noinline {
  %x = load double, ptr %in
  store double %x, ptr %out
  ret void
}

define internal i32 @private(i32 %constant, i32 %unused, ptr %a, ptr %b) noinline {
  store i32 %constant, ptr %a
  %r = load i32, ptr %b
  ret i32 %r
}

define double @caller(ptr %in, i32 %x, ptr %result) {
  %out = alloca double
  %passed_twice = alloca i32
  call void @visible(ptr %out, ptr byval(double) %in)
  %same = call i32 @private(i32 5, i32 %x, ptr %passed_twice, ptr %passed_twice)
  store i32 %same, ptr %result
  %r = load double, ptr %out
  ret double %r
}
