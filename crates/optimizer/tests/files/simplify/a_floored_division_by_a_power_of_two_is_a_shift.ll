; passes: simplify, dead-code
; run: -17 => -3 7 -5 -3 -3
; run: -16 => -2 0 -4 -3 -3
; run: -1 => -1 7 -1 -1 -1
; run: 23 => 2 7 5 3 2
; run: -2147483648 => -268435456 0 -536870912 -357913942 -268435457
define ptx_kernel void @k(ptr %p, i32 %x) {
  %q = sdiv i32 %x, 8
  %r = srem i32 %x, 8
  %signs = xor i32 %r, 8
  %differ = icmp slt i32 %signs, 0
  %inexact = icmp ne i32 %r, 0
  %fix = and i1 %inexact, %differ
  %lower = add i32 %q, -1
  %floor = select i1 %fix, i32 %lower, i32 %q
  store i32 %floor, ptr %p
  %below = icmp slt i32 %r, 0
  %raised = add i32 %r, 8
  %modulo = select i1 %below, i32 %raised, i32 %r
  %p1 = getelementptr i32, ptr %p, i32 1
  store i32 %modulo, ptr %p1
  %q4 = sdiv i32 %x, 4
  %r4 = srem i32 %x, 4
  %negative = icmp slt i32 %x, 0
  %inexact4 = icmp ne i32 %r4, 0
  %fix4 = select i1 %negative, i1 %inexact4, i1 false
  %lower4 = add i32 %q4, -1
  %floor4 = select i1 %fix4, i32 %lower4, i32 %q4
  %p2 = getelementptr i32, ptr %p, i32 2
  store i32 %floor4, ptr %p2
  ; Six is no power of two.
  %q6 = sdiv i32 %x, 6
  %r6 = srem i32 %x, 6
  %fix6 = icmp slt i32 %r6, 0
  %lower6 = add i32 %q6, -1
  %floor6 = select i1 %fix6, i32 %lower6, i32 %q6
  %p3 = getelementptr i32, ptr %p, i32 3
  store i32 %floor6, ptr %p3
  ; This corrects exact quotients too.
  %other = select i1 %negative, i32 %lower, i32 %q
  %p4 = getelementptr i32, ptr %p, i32 4
  store i32 %other, ptr %p4
  ret void
}
