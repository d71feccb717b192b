; passes: thread-jumps, tidy-blocks, flatten, share, dead-code

declare void @work(i32)

define void @threaded(i1 %c, i32 %x) {
entry:
  br i1 %c, label %some, label %join
some:
  call void @work(i32 0)
  br label %join
join:
  %tag = phi i32 [ 1, %some ], [ 0, %entry ]
  %is_some = icmp eq i32 %tag, 1
  br i1 %is_some, label %use, label %end
use:
  call void @work(i32 %tag)
  br label %end
end:
  ret void
}

define void @a_barrier_is_not_copied(i1 %c) {
entry:
  br i1 %c, label %first, label %join
first:
  call void @work(i32 0)
  br label %join
join:
  call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0)
  br i1 %c, label %second, label %end
second:
  call void @work(i32 1)
  br label %end
end:
  ret void
}

define i32 @sums_are_speculated_but_not_divisions(i1 %c, i1 %d, i32 %x) {
entry:
  br i1 %c, label %add, label %middle
add:
  %sum = add i32 %x, 1
  br label %middle
middle:
  %y = phi i32 [ %sum, %add ], [ %x, %entry ]
  br i1 %d, label %divide, label %end
divide:
  %quotient = udiv i32 7, %y
  br label %end
end:
  %r = phi i32 [ %quotient, %divide ], [ %y, %middle ]
  ret i32 %r
}

define void @shared_between_arms(i1 %c, i32 %x) {
entry:
  br i1 %c, label %left, label %right
left:
  %a = mul nsw i32 %x, 3
  call void @work(i32 %a)
  ret void
right:
  %b = mul i32 %x, 3
  call void @work(i32 %b)
  ret void
}

define void @a_cheap_conjunction_is_not_threaded(i1 %c, i32 %x) {
entry:
  br i1 %c, label %second, label %join
second:
  %small = icmp slt i32 %x, 7
  br label %join
join:
  %both = phi i1 [ false, %entry ], [ %small, %second ]
  br i1 %both, label %yes, label %no
yes:
  call void @work(i32 1)
  ret void
no:
  call void @work(i32 2)
  ret void
}
