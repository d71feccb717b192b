; passes: simplify, dead-code
; run: -3 => -1
; run: 5 => 2
; `%now` is not negative in the inner loop, but `%before` is what it was a trip earlier.
define ptx_kernel void @k(ptr %p, i32 %a) {
entry:
  br label %outer
outer:
  %trip = phi i32 [ 0, %entry ], [ %trip.next, %latch ]
  %before = phi i32 [ 0, %entry ], [ %now, %latch ]
  %step = mul i32 %trip, 100
  %now = add i32 %a, %step
  %positive = icmp sge i32 %now, 0
  br i1 %positive, label %inner, label %latch
inner:
  %x = phi i32 [ %before, %outer ], [ %half, %inner ]
  %half = sdiv i32 %x, 2
  store i32 %half, ptr %p
  %more = icmp sgt i32 %half, 50
  br i1 %more, label %inner, label %latch
latch:
  %trip.next = add i32 %trip, 1
  %again = icmp slt i32 %trip.next, 2
  br i1 %again, label %outer, label %done
done:
  ret void
}
