; passes: address-spaces
@tile = addrspace(3) global [4 x i32] undef
define ptx_kernel void @k(ptr noalias %in, ptr noalias %out, i1 %c) {
entry:
  br label %loop
loop:
  %p = phi ptr [%in, %entry], [%next, %loop]
  %v = load i32, ptr %p
  %next = getelementptr i8, ptr %p, i64 4
  %more = icmp ne ptr %next, %out
  br i1 %more, label %loop, label %done
done:
  %either = select i1 %c, ptr %out, ptr addrspacecast (ptr addrspace(3) @tile to ptr)
  store i32 %v, ptr %either
  %changed = load i32, ptr %out
  store i32 %changed, ptr addrspacecast (ptr addrspace(3) @tile to ptr)
  ret void
}
