; passes: sroa, simplify, dead-code

define i32 @across_a_branch(i1 %c, i32 %x) {
entry:
  %a = alloca i32
  store i32 1, ptr %a
  br i1 %c, label %then, label %end
then:
  store i32 %x, ptr %a
  br label %end
end:
  %r = load i32, ptr %a
  ret i32 %r
}

define float @through_a_copy_and_other_types(i64 %bits) {
  %a = alloca i64
  %b = alloca [2 x float]
  store i64 %bits, ptr %a
  call void @llvm.memcpy.p0.p0.i64(ptr %b, ptr %a, i64 8, i1 false)
  %high = getelementptr float, ptr %b, i32 1
  %r = load float, ptr %high
  ret float %r
}

define i32 @partly_overwritten_fill(i8 %byte) {
  %a = alloca i32
  call void @llvm.memset.p0.i64(ptr %a, i8 1, i64 4, i1 false)
  store i8 %byte, ptr %a
  %r = load i32, ptr %a
  ret i32 %r
}

define { i16, double } @aggregate({ i16, double } %pair) {
  %a = alloca { i16, double }
  store { i16, double } %pair, ptr %a
  store i16 7, ptr %a
  %r = load { i16, double }, ptr %a
  ret { i16, double } %r
}

define i32 @behind_a_stored_pointer(i32 %x) {
  %a = alloca i32
  %pointer = alloca ptr
  store ptr %a, ptr %pointer
  %p = load ptr, ptr %pointer
  store i32 %x, ptr %p
  %r = load i32, ptr %a
  ret i32 %r
}

define i32 @only_what_is_never_read_or_volatile_differs(i32 %i) {
  %unread = alloca [4 x i32]
  %volatile = alloca i32
  %p = getelementptr i32, ptr %unread, i32 %i
  store i32 1, ptr %p
  store volatile i32 2, ptr %volatile
  ret i32 %i
}
