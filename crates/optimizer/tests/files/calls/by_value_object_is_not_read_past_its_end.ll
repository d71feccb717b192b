; run: 3 => 3
; The loop has room for eight elements, and the object only three.
define internal i32 @total(ptr byval([3 x i32]) align 4 %s, i32 %n) noinline {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %j, %next ]
  %sum = phi i32 [ 0, %entry ], [ %new, %next ]
  %wanted = icmp slt i32 %i, %n
  br i1 %wanted, label %take, label %next
take:
  %at = getelementptr inbounds i32, ptr %s, i32 %i
  %v = load i32, ptr %at
  %more = add i32 %sum, %v
  br label %next
next:
  %new = phi i32 [ %sum, %loop ], [ %more, %take ]
  %j = add i32 %i, 1
  %again = icmp slt i32 %j, 8
  br i1 %again, label %loop, label %done
done:
  ret i32 %new
}
define ptx_kernel void @k(ptr %data, i32 %n) {
  %last = getelementptr i32, ptr %data, i32 4093
  %r = call i32 @total(ptr byval([3 x i32]) align 4 %last, i32 %n)
  %small = sub i32 %r, 12279
  store i32 %small, ptr %data
  ret void
}
