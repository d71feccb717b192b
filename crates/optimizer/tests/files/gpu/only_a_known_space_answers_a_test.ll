; passes: space-tests
@tile = addrspace(3) global i32 undef
define void @f(ptr %p) {
  %generic = addrspacecast ptr addrspace(3) @tile to ptr
  %yes = call i1 @llvm.nvvm.isspacep.shared(ptr %generic)
  %no = call i1 @llvm.nvvm.isspacep.global(ptr %generic)
  %maybe = call i1 @llvm.nvvm.isspacep.global(ptr %p)
  store volatile i1 %yes, ptr %p
  store volatile i1 %no, ptr %p
  store volatile i1 %maybe, ptr %p
  ret void
}
