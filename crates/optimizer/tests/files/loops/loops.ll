; passes: redundant-phis, rotate-loops, simplify, tidy-blocks, hoist, promote-in-loops, dead-code

define void @accumulate(ptr noalias %sum, ptr noalias %scale, i32 %n) {
entry:
  br label %test
test:
  %i = phi i32 [ 0, %entry ], [ %next, %body ]
  %same = phi i32 [ %n, %entry ], [ %same, %body ]
  %goes_on = icmp slt i32 %i, %same
  br i1 %goes_on, label %body, label %end
body:
  %factor = load i32, ptr %scale
  %old = load i32, ptr %sum
  %new = mul i32 %old, %factor
  store i32 %new, ptr %sum
  %next = add nsw i32 %i, 1
  br label %test
end:
  ret void
}

define void @a_guarded_load_stays(ptr noalias %p, ptr noalias %out, i1 %c) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  br i1 %c, label %guarded, label %latch
guarded:
  %item = load i32, ptr %p
  store i32 %item, ptr %out
  br label %latch
latch:
  %next = add i32 %i, 1
  %goes_on = icmp ne i32 %next, 1000
  br i1 %goes_on, label %loop, label %end
end:
  ret void
}
