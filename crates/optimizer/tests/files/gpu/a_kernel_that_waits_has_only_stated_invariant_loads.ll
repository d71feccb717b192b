; passes: inherit-attributes, address-spaces
; target: sm_90
define void @wait() noinline {
  call void @llvm.nvvm.griddepcontrol.wait()
  ret void
}
define ptx_kernel void @waits(ptr noalias %in, ptr noalias %out) {
  call void @wait()
  %written_before = load i32, ptr %in
  %never_written = load i32, ptr %in, !invariant.load !{}
  %sum = add i32 %written_before, %never_written
  store i32 %sum, ptr %out
  ret void
}
