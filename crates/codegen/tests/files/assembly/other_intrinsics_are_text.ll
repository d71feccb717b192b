; target: sm_90
define i16 @f(float %a, float %b) {
  %r = call i16 @llvm.nvvm.ff.to.e4m3x2.rn(float %a, float %b)
  ret i16 %r
}
declare i16 @llvm.nvvm.ff.to.e4m3x2.rn(float, float)
