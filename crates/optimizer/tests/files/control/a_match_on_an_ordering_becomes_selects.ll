; run: 1 2 => 10
; run: 2 2 => 20
; run: 2 -2 => 30
declare i8 @llvm.scmp.i8.i32(i32, i32)

define ptx_kernel void @k(ptr %out, i32 %a, i32 %b) {
entry:
  %order = call i8 @llvm.scmp.i8.i32(i32 %a, i32 %b)
  switch i8 %order, label %equal [
    i8 -1, label %less
    i8 1, label %greater
  ]
less:
  br label %done
equal:
  br label %done
greater:
  br label %done
done:
  %result = phi i32 [ 10, %less ], [ 20, %equal ], [ 30, %greater ]
  store i32 %result, ptr %out
  ret void
}
