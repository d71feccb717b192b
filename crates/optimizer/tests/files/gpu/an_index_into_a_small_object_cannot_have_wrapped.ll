; passes: addresses
define void @f(ptr addrspace(3) %tile, ptr addrspace(1) %p, i32 %i) {
  %sum = add i32 %i, 2
  %index = zext i32 %sum to i64
  %small = getelementptr inbounds float, ptr addrspace(3) %tile, i64 %index
  store float 1.0, ptr addrspace(3) %small
  %large = getelementptr inbounds float, ptr addrspace(1) %p, i64 %index
  store float 2.0, ptr addrspace(1) %large
  ret void
}
