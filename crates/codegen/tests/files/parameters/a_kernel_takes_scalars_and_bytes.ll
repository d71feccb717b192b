define ptx_kernel void @k(i1 %flag, <3 x i16> %v, ptr addrspace(1) align 16 %out) "nvvm.reqntid"="64" {
  %last = extractelement <3 x i16> %v, i32 2
  %r = select i1 %flag, i16 %last, i16 0
  store i16 %r, ptr addrspace(1) %out
  ret void
}
