; passes: simplify, dead-code
; run: 24 => 7
; run: 25 => 0
; run: -1 => 7
define ptx_kernel void @k(ptr %out, i32 %i) {
  %first = shl nsw i32 %i, 2
  %second = add nsw i32 %first, 1
  %last = or disjoint i32 %first, 3
  %a = icmp slt i32 %first, 100
  %b = icmp slt i32 %second, 100
  %c = icmp slt i32 %last, 100
  %low = select i1 %a, i32 1, i32 0
  %middle = select i1 %b, i32 2, i32 0
  %high = select i1 %c, i32 4, i32 0
  %two = add i32 %low, %middle
  %all = add i32 %two, %high
  store i32 %all, ptr %out
  ret void
}
