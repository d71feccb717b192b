; passes: simplify, dead-code
; run: 127 => 0 0 1
; run: 5 => 0 0 0
; The first two indices end at 126 and 127 at most, and only the third can wrap.
define ptx_kernel void @k(ptr %m, i32 %n) {
entry:
  %count = trunc i32 %n to i8
  %has_trips = icmp sgt i8 %count, 0
  br i1 %has_trips, label %loop, label %done
loop:
  %left = phi i8 [%count, %entry], [%fewer, %loop]
  %i = phi i8 [0, %entry], [%i.next, %loop]
  %j = phi i8 [1, %entry], [%j.next, %loop]
  %k = phi i8 [2, %entry], [%k.next, %loop]
  %i.next = add i8 %i, 1
  %j.next = add i8 %j, 1
  %k.next = add i8 %k, 1
  %i.sign = icmp slt i8 %i, 0
  %j.sign = icmp slt i8 %j, 0
  %k.sign = icmp slt i8 %k, 0
  %second = getelementptr i32, ptr %m, i32 1
  %third = getelementptr i32, ptr %m, i32 2
  store i1 %i.sign, ptr %m
  store i1 %j.sign, ptr %second
  store i1 %k.sign, ptr %third
  %fewer = add nsw i8 %left, -1
  %more = icmp sgt i8 %fewer, 0
  br i1 %more, label %loop, label %done
done:
  ret void
}
