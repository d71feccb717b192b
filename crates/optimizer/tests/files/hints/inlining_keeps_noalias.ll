define internal void @copy4(ptr noalias align 16 %to, ptr noalias align 16 %from) {
  %f0 = getelementptr inbounds float, ptr %from, i64 0
  %t0 = getelementptr inbounds float, ptr %to, i64 0
  %v0 = load float, ptr %f0, align 16
  store float %v0, ptr %t0, align 16
  %f1 = getelementptr inbounds float, ptr %from, i64 1
  %t1 = getelementptr inbounds float, ptr %to, i64 1
  %v1 = load float, ptr %f1, align 4
  store float %v1, ptr %t1, align 4
  %f2 = getelementptr inbounds float, ptr %from, i64 2
  %t2 = getelementptr inbounds float, ptr %to, i64 2
  %v2 = load float, ptr %f2, align 4
  store float %v2, ptr %t2, align 4
  %f3 = getelementptr inbounds float, ptr %from, i64 3
  %t3 = getelementptr inbounds float, ptr %to, i64 3
  %v3 = load float, ptr %f3, align 4
  store float %v3, ptr %t3, align 4
  ret void
}
define ptx_kernel void @k(ptr %a, ptr %b) {
  call void @copy4(ptr %a, ptr %b)
  ret void
}
