; passes: division
define i64 @f(i64 %n, i64 %d) {
  %small = and i64 %n, 255
  %third = udiv i64 %small, 3
  %quotient = sdiv i64 %n, %d
  %remainder = srem i64 %n, %d
  %some = add i64 %third, %quotient
  %all = add i64 %some, %remainder
  ret i64 %all
}
