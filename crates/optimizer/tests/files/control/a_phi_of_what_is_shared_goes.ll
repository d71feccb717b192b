; passes: share
define i32 @f(i1 %c, i32 %x, ptr %p) {
entry:
  br i1 %c, label %then, label %else
then:
  %a = add i32 %x, 1
  store i32 %a, ptr %p
  br label %join
else:
  %b = add i32 %x, 1
  br label %join
join:
  %either = phi i32 [ %a, %then ], [ %b, %else ]
  ret i32 %either
}
