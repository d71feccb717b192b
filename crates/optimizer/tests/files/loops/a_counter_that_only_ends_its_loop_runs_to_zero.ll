; passes: count-to-zero
; run: 0 4 => 81
; run: -2 1 => 27
; run: 2147483645 2147483647 => 9
define ptx_kernel void @k(ptr %p, i32 %first, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ %first, %entry ], [ %next, %loop ]
  %power = phi i32 [ 1, %entry ], [ %higher, %loop ]
  %higher = mul i32 %power, 3
  %next = add nsw i32 %i, 1
  %last = icmp eq i32 %next, %n
  br i1 %last, label %done, label %loop
done:
  store i32 %higher, ptr %p
  ret void
}
