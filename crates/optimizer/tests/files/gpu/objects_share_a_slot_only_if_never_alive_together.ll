; passes: stack-slots
declare void @use(ptr)
define void @f() {
  %first = alloca [8 x i8]
  %second = alloca [32 x i8], align 8
  %throughout = alloca [4 x i8]
  call void @llvm.lifetime.start.p0(ptr %first)
  call void @llvm.lifetime.start.p0(ptr %throughout)
  call void @use(ptr %first)
  call void @llvm.lifetime.end.p0(ptr %first)
  call void @llvm.lifetime.start.p0(ptr %second)
  call void @use(ptr %second)
  call void @use(ptr %throughout)
  ret void
}
