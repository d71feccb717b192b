; passes: simplify, dead-code
declare i32 @llvm.smin.i32(i32, i32)
declare i32 @llvm.umin.i32(i32, i32)

define i32 @byte(i32 %x) {
  %is_negative = icmp slt i32 %x, 0
  %capped = call i32 @llvm.smin.i32(i32 %x, i32 255)
  %clamped = select i1 %is_negative, i32 0, i32 %capped
  ret i32 %clamped
}

define i32 @left_neighbour(i32 %x) {
  %left = add nsw i32 %x, -1
  %is_inside = icmp sgt i32 %left, 0
  %clamped = select i1 %is_inside, i32 %left, i32 0
  ret i32 %clamped
}

define i1 @last_chunk_fits(i32 %length) {
  %chunk = call i32 @llvm.umin.i32(i32 %length, i32 4)
  %fits = icmp uge i32 %length, %chunk
  ret i1 %fits
}
