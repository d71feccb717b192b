define void @f(ptr addrspace(1) %to, ptr addrspace(1) %from) {
  %v = load <4 x i32>, ptr addrspace(1) %from, align 16
  store <4 x i32> %v, ptr addrspace(1) %to, align 8
  ret void
}
