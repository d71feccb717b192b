; threads: 32
; run: => 20 20
define i32 @inner(i32 %vote) noinline {
  %votes = call i32 @llvm.nvvm.barrier0.popc(i32 %vote)
  ret i32 %votes
}
define i32 @outer(i32 %vote) noinline {
  %votes = call i32 @inner(i32 %vote)
  ret i32 %votes
}
define ptx_kernel void @k(ptr %data) {
entry:
  %t = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %mine = getelementptr i32, ptr %data, i32 %t
  %inside = icmp ult i32 %t, 20
  br i1 %inside, label %read, label %all
read:
  %old = load volatile i32, ptr %mine
  %next = add i32 %old, 1
  br label %all
all:
  %vote = phi i32 [%next, %read], [0, %entry]
  %votes = call i32 @outer(i32 %vote)
  br i1 %inside, label %write, label %done
write:
  store i32 %votes, ptr %mine
  br label %done
done:
  ret void
}
