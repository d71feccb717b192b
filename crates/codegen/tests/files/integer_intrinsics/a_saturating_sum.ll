define i32 @f(i32 %a, i32 %b) {
  %signed = call i32 @llvm.sadd.sat.i32(i32 %a, i32 %b)
  %r = call i32 @llvm.uadd.sat.i32(i32 %signed, i32 %b)
  ret i32 %r
}
