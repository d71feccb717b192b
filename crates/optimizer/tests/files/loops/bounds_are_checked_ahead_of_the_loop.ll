; passes: hoist-checks, simplify, dead-code, tidy-blocks
; run: 3 2 5 => 9 1 9 3 9 5
; The last index is the bound, and the trips before it still happen.
; run: 3 2 4 => 9 1 9 3 4 5
; run: 3 2 0 => 0 1 2
; The third index has wrapped to be small again.
; run: 3 -2147483648 5 => 9 1 2
define ptx_kernel void @k(ptr %m, i32 %n, i32 %stride, i32 %length) {
entry:
  br label %loop
loop:
  %i = phi i32 [0, %entry], [%next, %write]
  %index = mul i32 %i, %stride
  %is_inside = icmp ult i32 %index, %length
  br i1 %is_inside, label %write, label %panic
write:
  %p = getelementptr i32, ptr %m, i32 %index
  store i32 9, ptr %p
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, %n
  br i1 %more, label %loop, label %done
panic:
  call void @llvm.nvvm.exit()
  unreachable
done:
  ret void
}
