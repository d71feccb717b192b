; passes: simplify, dead-code
; run: 4071 => 12
; run: -35 => 0
define ptx_kernel void @k(ptr %out, i32 %number) {
entry:
  %has_digits = icmp sgt i32 %number, 0
  br i1 %has_digits, label %start, label %done
start:
  br label %loop
loop:
  %rest = phi i32 [ %number, %start ], [ %next, %loop ]
  %sum = phi i32 [ 0, %start ], [ %more, %loop ]
  %digit = srem i32 %rest, 10
  %round = sub i32 %rest, %digit
  %next = sdiv i32 %round, 10
  %more = add i32 %sum, %digit
  %again = icmp sgt i32 %next, 0
  br i1 %again, label %loop, label %done
done:
  %result = phi i32 [ 0, %entry ], [ %more, %loop ]
  store i32 %result, ptr %out
  ret void
}
