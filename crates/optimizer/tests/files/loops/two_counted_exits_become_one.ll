; passes: whole-trips, simplify, dead-code, tidy-blocks
; run: 5 9 => 10
; run: 9 4 => 6
; run: 3 3 => 3
; run: 1 0 => 0
; run: 2 -5 => 0
define ptx_kernel void @k(ptr %m, i32 %n, i32 %limit) {
entry:
  br label %loop
loop:
  %i = phi i32 [0, %entry], [%next, %add]
  %s = phi i32 [0, %entry], [%t, %add]
  %is_past = icmp sge i32 %i, %limit
  br i1 %is_past, label %done, label %add
add:
  %p = getelementptr i32, ptr %m, i32 %i
  %x = load i32, ptr %p
  %t = add i32 %s, %x
  %next = add nsw i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  %sum = phi i32 [%s, %loop], [%t, %add]
  store i32 %sum, ptr %m
  ret void
}
