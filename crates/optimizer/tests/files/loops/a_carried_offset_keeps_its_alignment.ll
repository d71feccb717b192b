; passes: simplify, dead-code
; run: 3 1 => 16
; run: 2 3 => 16
; run: 2 2 => 0
define ptx_kernel void @k(ptr %p, i32 %a, i32 %n) {
entry:
  %first = shl i32 %a, 4
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %i.next, %loop ]
  %offset = phi i32 [ %first, %entry ], [ %offset.next, %loop ]
  %known = and i32 %offset, 15
  %unknown = and i32 %offset, 16
  %both = add i32 %known, %unknown
  store i32 %both, ptr %p
  %odd = trunc i32 %i to i1
  %other = mul i32 %i, 48
  %offset.next = select i1 %odd, i32 %other, i32 %offset
  %i.next = add i32 %i, 1
  %more = icmp slt i32 %i.next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}
