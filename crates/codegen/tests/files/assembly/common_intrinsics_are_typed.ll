define i32 @f() {
  %lane = call i32 @llvm.nvvm.read.ptx.sreg.laneid()
  %unused = call i32 @llvm.nvvm.mul24.i(i32 %lane, i32 3)
  call void @llvm.nvvm.barrier0()
  %r = call i32 @llvm.nvvm.shfl.sync.bfly.i32(i32 -1, i32 %lane, i32 16, i32 31)
  ret i32 %r
}
declare i32 @llvm.nvvm.read.ptx.sreg.laneid()
declare i32 @llvm.nvvm.mul24.i(i32, i32)
declare void @llvm.nvvm.barrier0()
declare i32 @llvm.nvvm.shfl.sync.bfly.i32(i32, i32, i32, i32)
