; passes: inline, dead-symbols, sroa, tidy-blocks, dead-code

define internal i32 @two_returns(i1 %c) {
  br i1 %c, label %one, label %two
one:
  ret i32 1
two:
  ret i32 2
}

define internal i32 @clobbers_its_copy(ptr byval(i32) %p) {
  %r = load i32, ptr %p
  store i32 0, ptr %p
  ret i32 %r
}

define internal i32 @recursive(i32 %x) {
  %r = call i32 @recursive(i32 %x)
  ret i32 %r
}

define weak i32 @replaceable() {
  ret i32 3
}

define internal i32 @forbidden() noinline {
  ret i32 4
}

define void @caller(i1 %c, ptr %p) {
  %a = call i32 @two_returns(i1 %c)
  %b = call i32 @clobbers_its_copy(ptr byval(i32) %p)
  %d = call i32 @recursive(i32 %b)
  %e = call i32 @replaceable()
  %f = call i32 @forbidden()
  store i32 %a, ptr %p
  store i32 %f, ptr %p
  ret void
}
