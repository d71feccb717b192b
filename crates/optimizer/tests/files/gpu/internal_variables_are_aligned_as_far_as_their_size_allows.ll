; passes: align-variables, simplify
@tile = internal addrspace(3) global [64 x i8] undef, align 1
@odd = internal addrspace(3) global [12 x i8] undef, align 1
@visible = addrspace(3) global [64 x i8] undef, align 1
define void @f() {
  store i8 1, ptr addrspace(3) @tile
  store i8 2, ptr addrspace(3) @odd
  store i8 3, ptr addrspace(3) @visible
  ret void
}
