; passes: simplify, dead-code
; run: 100 37 => 37
; run: 1 5 => 1
; run: -4 0 => 0
define ptx_kernel void @k(ptr %p, i32 %n, i32 %key) {
entry:
  %any = icmp sgt i32 %n, 0
  br i1 %any, label %start, label %done
start:
  br label %loop
loop:
  %low = phi i32 [ 0, %start ], [ %low.next, %loop ]
  %high = phi i32 [ %n, %start ], [ %high.next, %loop ]
  %sum = add nsw i32 %low, %high
  %middle = sdiv i32 %sum, 2
  %above = icmp slt i32 %middle, %key
  %after = add nsw i32 %middle, 1
  %low.next = select i1 %above, i32 %after, i32 %low
  %high.next = select i1 %above, i32 %high, i32 %middle
  %more = icmp slt i32 %low.next, %high.next
  br i1 %more, label %loop, label %done
done:
  %found = phi i32 [ 0, %entry ], [ %low.next, %loop ]
  store i32 %found, ptr %p
  ret void
}
