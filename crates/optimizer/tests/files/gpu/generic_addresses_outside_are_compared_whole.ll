; passes: address-spaces
; run: 4 => 5
; The walk ends below the tile, where a shared address would wrap around.
target datalayout = "e-p3:32:32-i64:64-n16:32:64"
@tile = internal addrspace(3) global [32 x i32] undef, align 4
define ptx_kernel void @k(ptr %out, i32 %n) {
entry:
  %last = getelementptr i32, ptr addrspacecast (ptr addrspace(3) @tile to ptr), i32 %n
  br label %loop
loop:
  %p = phi ptr [%last, %entry], [%below, %loop]
  %count = phi i32 [0, %entry], [%more, %loop]
  store i32 %count, ptr %p
  %more = add i32 %count, 1
  %below = getelementptr i32, ptr %p, i32 -1
  %again = icmp uge ptr %below, addrspacecast (ptr addrspace(3) @tile to ptr)
  br i1 %again, label %loop, label %done
done:
  store i32 %more, ptr %out
  ret void
}
