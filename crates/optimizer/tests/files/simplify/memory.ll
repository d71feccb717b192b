; passes: simplify, dead-code

@dynamic = external addrspace(3) global [0 x i32]
@also_dynamic = external addrspace(3) global [0 x i32]

define i32 @forwarded_past_other_memory(ptr noalias %p, ptr %q) {
  store i32 0, ptr %p
  store i32 1, ptr %p
  %next = getelementptr i32, ptr %p, i32 1
  store i32 2, ptr %next
  store i32 3, ptr %q
  %r = load i32, ptr %p
  ret i32 %r
}

define i32 @not_past_a_barrier(ptr noalias %p) {
  store i32 1, ptr %p
  call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0)
  %r = load i32, ptr %p
  ret i32 %r
}

define i32 @dynamic_shared_arrays_are_one() {
  store i32 1, ptr addrspace(3) @dynamic
  store i32 2, ptr addrspace(3) @also_dynamic
  %r = load i32, ptr addrspace(3) @dynamic
  ret i32 %r
}

define i32 @not_into_a_loop_that_writes(ptr %p, ptr %q) {
entry:
  store i32 1, ptr %p
  br label %loop
loop:
  %r = load i32, ptr %p
  store i32 0, ptr %q
  %more = icmp ne i32 %r, 0
  br i1 %more, label %loop, label %end
end:
  ret i32 %r
}

define i32 @clocks_are_not_merged() {
  %start = call i32 @llvm.nvvm.read.ptx.sreg.clock()
  %stop = call i32 @llvm.nvvm.read.ptx.sreg.clock()
  %r = sub i32 %stop, %start
  ret i32 %r
}
