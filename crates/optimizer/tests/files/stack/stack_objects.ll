; passes: pointer-merges, dead-code, stack-copies, split-objects, sroa, simplify, dead-code

@table = internal constant [4 x i32] [i32 2, i32 3, i32 5, i32 7], align 4

define i32 @selected_reference(i1 %c, i32 %x, i32 %y) {
  %a = alloca i32
  %b = alloca i32
  store i32 %x, ptr %a
  store i32 %y, ptr %b
  %p = select i1 %c, ptr %a, ptr %b
  %r = load i32, ptr %p
  ret i32 %r
}

define i32 @the_other_arm_may_fault(i1 %c, ptr %unknown) {
  %a = alloca i32
  store i32 1, ptr %a
  %p = select i1 %c, ptr %a, ptr %unknown
  %r = load i32, ptr %p
  ret i32 %r
}

define i32 @copy_of_a_constant(i32 %i) {
  %a = alloca [4 x i32]
  call void @llvm.memcpy.p0.p0.i64(ptr %a, ptr @table, i64 16, i1 false)
  %p = getelementptr i32, ptr %a, i32 %i
  %r = load i32, ptr %p
  ret i32 %r
}

define i32 @written_parameter(ptr byval({ i32, i32 }) %pair) {
  store i32 3, ptr %pair
  %second = getelementptr i32, ptr %pair, i32 1
  %r = load i32, ptr %second
  ret i32 %r
}

define i32 @field_before_an_array(i32 %i) {
  %a = alloca [5 x i32]
  store i32 9, ptr %a
  %items = getelementptr i8, ptr %a, i32 4
  %p = getelementptr nuw i32, ptr %items, i32 %i
  store i32 1, ptr %p
  %field = load i32, ptr %a
  %item = load i32, ptr %items
  %r = add i32 %field, %item
  ret i32 %r
}
