; passes: hoist-scales
; run: 2 10 => 10
@rows = internal addrspace(3) global [2 x [4 x i32]] undef
define ptx_kernel void @k(ptr %m, i32 %n, i32 %x) {
entry:
  %column = and i32 %x, 3
  br label %loop
loop:
  %i = phi i32 [0, %entry], [%next, %loop]
  %row = getelementptr [4 x i32], ptr addrspace(3) @rows, i32 %i
  %p = getelementptr i32, ptr addrspace(3) %row, i32 %column
  store i32 %x, ptr addrspace(3) %p
  %next = add nsw i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  %v = load i32, ptr addrspace(3) getelementptr (i32, ptr addrspace(3) @rows, i32 6)
  store i32 %v, ptr %m
  ret void
}
