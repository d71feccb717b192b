; passes: pointer-merges, sroa, simplify, dead-code
define i32 @clamp(ptr %p) {
  %limit = alloca i32
  store i32 9, ptr %limit
  %x = load i32, ptr %p
  %is_high = icmp sgt i32 %x, 9
  %chosen = select i1 %is_high, ptr %limit, ptr %p
  %result = load i32, ptr %chosen
  ret i32 %result
}

define i32 @may_be_null(ptr %p) {
  %limit = alloca i32
  store i32 9, ptr %limit
  %is_null = icmp eq ptr %p, null
  %chosen = select i1 %is_null, ptr %limit, ptr %p
  %result = load i32, ptr %chosen
  ret i32 %result
}
