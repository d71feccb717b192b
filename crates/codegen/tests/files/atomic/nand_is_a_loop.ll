define i32 @f(ptr addrspace(1) %p, i32 %n) {
  %old = atomicrmw nand ptr addrspace(1) %p, i32 %n monotonic
  ret i32 %old
}
