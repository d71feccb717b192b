; passes: simplify, peel, simplify, dead-code, tidy-blocks
; run: 3 0 => 6
; run: 3 4 => 18
define ptx_kernel void @k(ptr %m, i32 %n, i32 %skipped) {
entry:
  br label %loop
loop:
  %i = phi i32 [0, %entry], [%next, %join]
  %s = phi i32 [0, %entry], [%t, %join]
  %left = phi i32 [%skipped, %entry], [%still_left, %join]
  %must_skip = icmp ne i32 %left, 0
  br i1 %must_skip, label %skip, label %plain
skip:
  %later = add i32 %i, %left
  br label %join
plain:
  br label %join
join:
  %j = phi i32 [%later, %skip], [%i, %plain]
  %still_left = phi i32 [0, %skip], [%left, %plain]
  %next = add i32 %j, 1
  %t = add i32 %s, %next
  %end = add i32 %n, %skipped
  %more = icmp slt i32 %next, %end
  br i1 %more, label %loop, label %done
done:
  store i32 %t, ptr %m
  ret void
}
