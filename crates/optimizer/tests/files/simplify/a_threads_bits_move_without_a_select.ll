; passes: simplify, dead-code
; run: 45 => 360 0 32 2
; run: 18 => 144 16 0 1
define ptx_kernel void @k(ptr %out, i32 %any) {
  %thread = and i32 %any, 63
  %upper = and i32 %thread, 56
  %row = lshr i32 %upper, 3
  %column = and i32 %thread, 7
  %rows = shl i32 %row, 6
  %columns = shl i32 %column, 3
  %place = add i32 %rows, %columns
  store i32 %place, ptr %out
  %second = and i32 %any, 2
  %is_clear = icmp eq i32 %second, 0
  %raised = select i1 %is_clear, i32 0, i32 16
  %p1 = getelementptr i32, ptr %out, i32 1
  store i32 %raised, ptr %p1
  %first = and i32 %any, 1
  %is_set = icmp ne i32 %first, 0
  %moved = select i1 %is_set, i32 32, i32 0
  %p2 = getelementptr i32, ptr %out, i32 2
  store i32 %moved, ptr %p2
  %top = and i32 %thread, 48
  %group = lshr i32 %top, 4
  %p3 = getelementptr i32, ptr %out, i32 3
  store i32 %group, ptr %p3
  ret void
}
