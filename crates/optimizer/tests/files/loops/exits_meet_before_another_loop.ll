; passes: join-exits
; threads: 4
; run: 2 => 3 4 -2 -2
define ptx_kernel void @k(ptr %m, i32 %n) {
entry:
  %thread = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  br label %search
search:
  %i = phi i32 [0, %entry], [%next, %miss]
  %is_found = icmp eq i32 %i, %thread
  br i1 %is_found, label %found, label %miss
miss:
  %next = add i32 %i, 1
  %more = icmp slt i32 %next, %n
  %negated = sub i32 0, %next
  br i1 %more, label %search, label %done
found:
  br label %work
work:
  %j = phi i32 [%i, %found], [%later, %work]
  %later = add i32 %j, 3
  %goes_on = icmp slt i32 %later, %n
  br i1 %goes_on, label %work, label %done
done:
  %result = phi i32 [%negated, %miss], [%later, %work]
  %p = getelementptr i32, ptr %m, i32 %thread
  store i32 %result, ptr %p
  ret void
}
