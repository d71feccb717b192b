; passes: simplify, dead-code
define ptx_kernel void @k(ptr %p, ptr %o) {
  %a = load i64, ptr %p, align 8, !range !0
  %q = getelementptr i64, ptr %p, i64 1
  %b = load i64, ptr %q, align 8, !range !1
  %d = sdiv i64 %a, %b
  store i64 %d, ptr %o, align 8
  ret void
}
!0 = !{i64 0, i64 65536}
!1 = !{i64 1, i64 65536}
