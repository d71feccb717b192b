; passes: parallel-arrays, dead-code
; run: 5 => 12
; run: 0 => 0
@keys = internal addrspace(3) global [8 x i32] undef
@values = internal addrspace(3) global [8 x i32] undef

define ptx_kernel void @k(ptr %out, i32 %i) {
entry:
  %key = getelementptr i32, ptr addrspace(3) @keys, i32 %i
  %value = getelementptr i32, ptr addrspace(3) @values, i32 %i
  %next = getelementptr i8, ptr addrspace(3) %value, i32 4
  store i32 %i, ptr addrspace(3) %key
  store i32 7, ptr addrspace(3) %next
  %is_first = icmp eq i32 %i, 0
  br i1 %is_first, label %done, label %read
read:
  %x = load i32, ptr addrspace(3) %key
  %y = load i32, ptr addrspace(3) %next
  %sum = add i32 %x, %y
  store i32 %sum, ptr %out
  br label %done
done:
  ret void
}
