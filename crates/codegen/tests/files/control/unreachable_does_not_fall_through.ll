define i32 @f(i32 %n) {
  switch i32 %n, label %other [ i32 1, label %never i32 9, label %nine ]
never:
  call void @g()
  unreachable
nine:
  ret i32 81
other:
  ret i32 0
}
declare void @g()
