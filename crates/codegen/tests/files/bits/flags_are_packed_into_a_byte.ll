define void @f(ptr %out, <2 x i32> %v) {
  %flags = icmp ne <2 x i32> %v, zeroinitializer
  store <2 x i1> %flags, ptr %out
  ret void
}
