; passes: common-accesses, dead-code
; run: 0 5 => 6 1 2 3 4 5 6 4
; run: 1 5 => 15 1 2 3 4 5 6 6
define ptx_kernel void @k(ptr %p, i32 %mode, i32 %i) {
entry:
  %is_first = icmp eq i32 %mode, 0
  br i1 %is_first, label %first, label %second
first:
  %a = getelementptr i32, ptr %p, i32 %i
  %x = load i32, ptr %a
  %sum = add i32 %x, 1
  store i32 %sum, ptr %p
  %below = add i32 %i, -1
  %left = getelementptr i32, ptr %p, i32 %below
  %l = load i32, ptr %left
  br label %join
second:
  %b = getelementptr inbounds i32, ptr %p, i32 %i
  %y = load i32, ptr %b
  %product = mul i32 %y, 3
  store i32 %product, ptr %p
  %above = add i32 %i, 1
  %right = getelementptr i32, ptr %p, i32 %above
  %r = load i32, ptr %right
  br label %join
join:
  %neighbour = phi i32 [ %l, %first ], [ %r, %second ]
  %last = getelementptr i32, ptr %p, i32 7
  store i32 %neighbour, ptr %last
  ret void
}
