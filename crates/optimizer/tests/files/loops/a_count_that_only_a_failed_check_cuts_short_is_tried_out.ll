; passes: hoist-checks, simplify, dead-code, tidy-blocks
; run: 4 9 => 9 1 9 3 4
; Rounding this bound up to whole steps wraps, and gives a count of 0.
; run: -1 5 => 9 1 9 3 9 5 6
define ptx_kernel void @k(ptr %m, i32 %n, i32 %length) {
entry:
  br label %loop
loop:
  %i = phi i32 [0, %entry], [%next, %write]
  %more = icmp ult i32 %i, %n
  br i1 %more, label %check, label %done
check:
  %is_inside = icmp ult i32 %i, %length
  br i1 %is_inside, label %write, label %panic
write:
  %p = getelementptr i32, ptr %m, i32 %i
  store i32 9, ptr %p
  %next = add nuw i32 %i, 2
  br label %loop
panic:
  call void @llvm.nvvm.exit()
  unreachable
done:
  ret void
}
