; passes: hoist-checks, simplify, dead-code, tidy-blocks
; run: 1 2 4 4 => 0 9 2 9 4 5
; run: 1 2 6 4 => 0 9 2 9 4 5
; run: 4 2 4 4 => 0 1 2 3 4 5
define ptx_kernel void @k(ptr %m, i32 %first, i32 %stride, i32 %n, i32 %length) {
entry:
  br label %loop
loop:
  %i = phi i32 [%first, %entry], [%next, %write]
  %is_inside = icmp ult i32 %i, %length
  br i1 %is_inside, label %write, label %panic
write:
  %p = getelementptr i32, ptr %m, i32 %i
  store i32 9, ptr %p
  %next = add i32 %i, %stride
  %more = icmp ult i32 %next, %n
  br i1 %more, label %loop, label %done
panic:
  call void @llvm.nvvm.exit()
  unreachable
done:
  ret void
}
