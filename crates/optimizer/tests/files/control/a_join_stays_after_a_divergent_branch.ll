; passes: thread-jumps, tidy-blocks
; run: 1 => 10
define ptx_kernel void @k(ptr %m, i32 %x) {
entry:
  %tid = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  switch i32 %tid, label %failed [i32 0, label %one i32 1, label %other]
one:
  store i32 10, ptr %m
  br label %join
other:
  store i32 20, ptr %m
  br label %join
failed:
  br label %join
join:
  %is_ok = phi i1 [true, %one], [true, %other], [false, %failed]
  br i1 %is_ok, label %work, label %done
work:
  %a = load i32, ptr %m
  %b = udiv i32 %a, %x
  %c = udiv i32 %b, %x
  store i32 %c, ptr %m
  br label %done
done:
  ret void
}
