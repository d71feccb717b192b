; passes: vectorize
define void @f(ptr %p, ptr %q) {
  %p1 = getelementptr i8, ptr %p, i64 4
  %p2 = getelementptr i8, ptr %p, i64 8
  %p3 = getelementptr i8, ptr %p, i64 12
  %q1 = getelementptr i8, ptr %q, i64 4
  %a = load float, ptr %p, align 16
  %b = load i32, ptr %p1
  %c = load i32, ptr %p2
  store float %a, ptr %q, align 4
  store i32 %b, ptr %q1, align 4
  %d = load i32, ptr %p3
  store i32 %c, ptr %p3
  store i32 %d, ptr %p2, align 8
  ret void
}
