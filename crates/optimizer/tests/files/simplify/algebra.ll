; passes: constant-variables, simplify, dead-code, tidy-blocks

@unwritten = internal global [2 x i16] [i16 1, i16 2]
@host_may_write = internal externally_initialized constant i16 3
declare void @use(...)

define void @constants() {
  %sum = fadd float 1.5, 0.25
  %denormal = fmul float 0x3810000000000000, 0.5
  %fused = call double @llvm.nvvm.fma.rn.d(double 2.0, double 3.0, double 1.0)
  %both = load i32, ptr @unwritten
  %unknown = load i16, ptr @host_may_write
  call void (...) @use(float %sum, float %denormal, double %fused, i32 %both, i16 %unknown)
  ret void
}

define ptx_kernel void @launch_bounds() "nvvm.maxntid"="16,4" {
  %x = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %within_product = icmp ult i32 %x, 64
  %within_extent = icmp ult i32 %x, 16
  %wide = sext i32 %x to i64
  %third = sdiv i64 %wide, 3
  call void (...) @use(i1 %within_product, i1 %within_extent, i64 %third)
  ret void
}

define void @conditions(i32 %a, i32 %b) {
entry:
  %less = icmp ult i32 %a, %b
  br i1 %less, label %then, label %end
then:
  %implied = icmp ne i32 %b, %a
  %signed = icmp slt i32 %a, %b
  %rest = urem i32 %a, %b
  call void (...) @use(i1 %implied, i1 %signed, i32 %rest)
  br label %end
end:
  %again = icmp ne i32 %b, %a
  call void (...) @use(i1 %again)
  ret void
}

define void @a_promise_is_not_borrowed(i32 %a) {
  %exact = add nuw i32 %a, 1
  %wraps = add i32 %a, 1
  %never = icmp eq i32 %exact, 0
  %sometimes = icmp eq i32 %wraps, 0
  call void (...) @use(i1 %never, i1 %sometimes)
  ret void
}

define void @signed_zeros(float %x) {
  %kept = fadd float %x, 0.0
  %same = fadd float %x, -0.0
  %exact = fdiv float %x, 4.0
  %inexact = fdiv float %x, 3.0
  call void (...) @use(float %kept, float %same, float %exact, float %inexact)
  ret void
}
