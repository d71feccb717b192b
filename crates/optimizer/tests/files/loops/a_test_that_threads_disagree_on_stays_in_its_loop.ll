; passes: unswitch
; threads: 2
; run: 2 => 0 9 9 3
define ptx_kernel void @k(ptr %m, i32 %n) {
entry:
  %thread = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %is_first = icmp eq i32 %thread, 0
  br label %loop
loop:
  %i = phi i32 [0, %entry], [%next, %join]
  %next = add nsw i32 %i, 1
  br i1 %is_first, label %write, label %join
write:
  %p = getelementptr i32, ptr %m, i32 %next
  store i32 9, ptr %p
  br label %join
join:
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}
