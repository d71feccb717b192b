; passes: unroll, simplify, tidy-blocks, unroll-partly, unroll-at-run-time, simplify, dead-code, tidy-blocks

define i32 @halving(ptr %p) {
entry:
  br label %test
test:
  %step = phi i32 [ 4, %entry ], [ %half, %body ]
  %sum = phi i32 [ 0, %entry ], [ %more, %body ]
  %goes_on = icmp sgt i32 %step, 0
  br i1 %goes_on, label %body, label %end
body:
  %a = getelementptr i32, ptr %p, i32 %step
  %item = load i32, ptr %a
  %more = add i32 %sum, %item
  %half = lshr i32 %step, 1
  br label %test
end:
  ret i32 %sum
}

define void @forbidden(ptr %p) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  store volatile i32 %i, ptr %p
  %next = add i32 %i, 1
  %goes_on = icmp ne i32 %next, 2
  br i1 %goes_on, label %loop, label %end, !llvm.loop !0
end:
  ret void
}

define void @twice_on_request(ptr %p) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  store volatile i32 %i, ptr %p
  %next = add i32 %i, 1
  %goes_on = icmp ne i32 %next, 100
  br i1 %goes_on, label %loop, label %end, !llvm.loop !2
end:
  ret void
}

define void @too_many_trips(ptr %p) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  store volatile i32 %i, ptr %p
  %next = add i32 %i, 3
  %goes_on = icmp ult i32 %next, 3052
  br i1 %goes_on, label %loop, label %end
end:
  ret void
}

define i32 @a_capped_count_frees_an_array(i32 %n) {
entry:
  %array = alloca [2 x i32]
  store i64 0, ptr %array, align 4
  %count = call i32 @llvm.umin.i32(i32 %n, i32 2)
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %place = getelementptr i32, ptr %array, i32 %i
  store i32 %n, ptr %place
  %next = add i32 %i, 1
  %goes_on = icmp ult i32 %next, %count
  br i1 %goes_on, label %loop, label %end
end:
  %last = getelementptr i32, ptr %array, i32 1
  %r = load i32, ptr %last
  ret i32 %r
}

!0 = distinct !{!0, !1}
!1 = !{!"llvm.loop.unroll.disable"}
!2 = distinct !{!2, !3}
!3 = !{!"llvm.loop.unroll.count", i32 2}
