; passes: unroll
declare void @llvm.nvvm.barrier0()

define void @f(ptr %p) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %tile = getelementptr [64 x i32], ptr %p, i32 %i
  call void asm sideeffect "prefetch.L2 [$0];", "l"(ptr %tile)
  call void @llvm.nvvm.barrier0()
  %next = add i32 %i, 1
  %again = icmp ult i32 %next, 8
  br i1 %again, label %loop, label %done
done:
  ret void
}
