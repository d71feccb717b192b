@tile = internal addrspace(3) global [8 x i32] undef
define ptr @f() {
  %generic = addrspacecast ptr addrspace(3) @tile to ptr
  %second = getelementptr inbounds i32, ptr %generic, i64 1
  store i32 5, ptr %second
  ret ptr %second
}
