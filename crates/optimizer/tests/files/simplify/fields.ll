; passes: simplify, dead-code
declare void @use(i32)

define void @constant_fields_move_outward(i32 %x, i32 %y) {
  %low = and i32 %x, 31
  %copy = add i32 %low, 64
  %shifted = lshr i32 %copy, 2
  call void @use(i32 %shifted)
  %swizzled = xor i32 %copy, 195
  call void @use(i32 %swizzled)
  %high = shl i32 %y, 8
  %joined = add i32 %copy, %high
  call void @use(i32 %joined)
  ret void
}

define i32 @but_not_past_a_carry(i32 %x) {
  %low = and i32 %x, 31
  %sum = add i32 %low, 16
  %shifted = lshr i32 %sum, 2
  ret i32 %shifted
}

define i32 @fields_of_one_number_rejoin(i32 %x) {
  %first = and i32 %x, 255
  %down = lshr i32 %x, 8
  %byte = and i32 %down, 255
  %second = shl i32 %byte, 8
  %both = or i32 %second, %first
  ret i32 %both
}

define i1 @a_choice_between_conditions(i1 %c, i1 %a, i1 %b) {
  %x = zext i1 %a to i8
  %y = zext i1 %b to i8
  %chosen = select i1 %c, i8 %x, i8 %y
  %holds = icmp ne i8 %chosen, 0
  ret i1 %holds
}
