define void @f(ptr addrspace(1) %p) {
  %v = load float, ptr addrspace(1) %p, !invariant.load !0
  %next = getelementptr i8, ptr addrspace(1) %p, i64 64
  store volatile float %v, ptr addrspace(1) %next
  ret void
}
!0 = !{}
