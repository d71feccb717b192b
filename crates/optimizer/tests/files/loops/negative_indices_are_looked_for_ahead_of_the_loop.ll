; passes: hoist-checks, simplify, dead-code, tidy-blocks
; run: 3 4 => 6
; run: 3 5 => 105
; run: -1 2 => 197
define ptx_kernel void @k(ptr %m, i32 %first, i32 %n) {
entry:
  %start = sext i32 %first to i64
  br label %loop
loop:
  %left = phi i32 [%n, %entry], [%fewer, %loop]
  %i = phi i64 [%start, %entry], [%next, %loop]
  %s = phi i32 [0, %entry], [%t, %loop]
  %is_negative = icmp slt i64 %i, 0
  %from_end = add i64 %i, 100
  %index = select i1 %is_negative, i64 %from_end, i64 %i
  %p = getelementptr i32, ptr %m, i64 %index
  %x = load i32, ptr %p
  %t = add i32 %s, %x
  %next = add i64 %i, -1
  %fewer = add nsw i32 %left, -1
  %more = icmp sgt i32 %fewer, 0
  br i1 %more, label %loop, label %done
done:
  store i32 %t, ptr %m
  ret void
}
