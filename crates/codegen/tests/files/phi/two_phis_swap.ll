define i32 @f(i32 %x, i32 %y) {
entry:
  br label %loop
loop:
  %a = phi i32 [ %x, %entry ], [ %b, %loop ]
  %b = phi i32 [ %y, %entry ], [ %a, %loop ]
  %again = icmp ugt i32 %a, %b
  br i1 %again, label %loop, label %done
done:
  ret i32 %b
}
