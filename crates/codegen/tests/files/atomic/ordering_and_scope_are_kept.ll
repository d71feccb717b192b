define i32 @f(ptr addrspace(1) %p) {
  %old = atomicrmw add ptr addrspace(1) %p, i32 1 syncscope("block") acquire
  store atomic i32 %old, ptr addrspace(1) %p syncscope("device") release, align 4
  fence seq_cst
  ret i32 %old
}
