; passes: untangle
; run: 0 => 186
; run: 1 => 122
; run: 77 => 154
; run: 98 => 202
define ptx_kernel void @k(ptr %m, i32 %x) {
entry:
  %is_odd = trunc i32 %x to i1
  br i1 %is_odd, label %double, label %add
add:
  %a = phi i32 [%x, %entry], [%twice, %double]
  %more = add i32 %a, 3
  br label %double
double:
  %b = phi i32 [%x, %entry], [%more, %add]
  %twice = shl i32 %b, 1
  %is_done = icmp sgt i32 %twice, 100
  br i1 %is_done, label %done, label %add
done:
  store i32 %twice, ptr %m
  ret void
}
