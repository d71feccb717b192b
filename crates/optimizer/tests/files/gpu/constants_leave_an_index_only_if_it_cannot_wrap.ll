; passes: addresses
define void @f(ptr %p, i32 %i) {
  %exact = add nsw i32 %i, 1
  %a = getelementptr float, ptr %p, i32 %exact
  store float 1.0, ptr %a
  %b = getelementptr float, ptr %p, i32 %i
  store float 2.0, ptr %b
  %wraps = add i32 %i, 2
  %c = getelementptr float, ptr %p, i32 %wraps
  store float 3.0, ptr %c
  ret void
}
