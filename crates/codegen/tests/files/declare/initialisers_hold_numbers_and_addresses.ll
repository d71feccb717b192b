@numbers = addrspace(4) constant [3 x i16] [i16 1, i16 -1, i16 0]
@counter = addrspace(1) global i32 7
@table = addrspace(1) global [2 x ptr] [ptr @f, ptr addrspacecast (ptr addrspace(1) @counter to ptr)]
define internal void @f() {
  ret void
}
