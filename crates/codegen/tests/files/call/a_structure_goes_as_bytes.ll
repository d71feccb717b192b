define i64 @f(i32 %n) {
  %pair = insertvalue { i32, i64 } { i32 poison, i64 7 }, i32 %n, 0
  %r = call i64 @g({ i32, i64 } %pair)
  ret i64 %r
}
declare i64 @g({ i32, i64 })
