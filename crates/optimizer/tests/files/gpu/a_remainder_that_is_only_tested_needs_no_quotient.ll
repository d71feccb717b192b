; passes: simplify, division, dead-code
; run: -36 => 1 0 1 0
; run: 2147483646 => 0 0 1 0
; run: -2147483648 => 0 0 1 0
; run: 35 => 0 1 0 1
; run: -7 => 0 0 0 0
define ptx_kernel void @k(ptr %out, i32 %x) {
  %twelfth = srem i32 %x, 12
  %a = icmp eq i32 %twelfth, 0
  %fifth = urem i32 %x, 35
  %b = icmp eq i32 %fifth, 0
  %half = srem i32 %x, 2
  %c = icmp eq i32 %half, 0
  %d = icmp eq i32 %half, 1
  %first = insertelement <4 x i1> poison, i1 %a, i32 0
  %second = insertelement <4 x i1> %first, i1 %b, i32 1
  %third = insertelement <4 x i1> %second, i1 %c, i32 2
  %all = insertelement <4 x i1> %third, i1 %d, i32 3
  %words = zext <4 x i1> %all to <4 x i32>
  store <4 x i32> %words, ptr %out
  ret void
}
