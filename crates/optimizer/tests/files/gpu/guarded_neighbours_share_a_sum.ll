; passes: neighbouring-sums, guarded-addresses, dead-code
; run: 1 6 => 0 9 2 3 4 9 6 7 8 9
; run: 1 5 => 0 9 2 3 4 5 6 7 8 9
define ptx_kernel void @k(ptr %m, i32 %x, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [0, %entry], [%next, %join]
  %row = shl nsw i32 %i, 2
  %first = add i32 %row, %x
  %p = getelementptr i32, ptr %m, i32 %first
  store i32 9, ptr %p
  %odd = or disjoint i32 %i, 1
  %next.row = shl nsw i32 %odd, 2
  %second = add i32 %next.row, %x
  %is_inside = icmp slt i32 %second, %n
  br i1 %is_inside, label %write, label %join
write:
  %q = getelementptr i32, ptr %m, i32 %second
  store i32 9, ptr %q
  br label %join
join:
  %next = add i32 %i, 2
  %more = icmp slt i32 %next, %x
  br i1 %more, label %loop, label %done
done:
  ret void
}
