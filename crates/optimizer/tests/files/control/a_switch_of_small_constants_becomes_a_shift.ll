; passes: switch-tables, tidy-blocks
; run: -1 => 3
; run: 2 => 15
; run: 1 => 7
; run: 4 => 7
; run: -2 => 7
define ptx_kernel void @k(ptr %out, i32 %x) {
entry:
  switch i32 %x, label %done [
    i32 -1, label %a
    i32 0, label %b
    i32 2, label %c
    i32 3, label %d
  ]
a:
  br label %done
b:
  br label %done
c:
  br label %done
d:
  br label %done
done:
  %weight = phi i32 [ 7, %entry ], [ 3, %a ], [ 1, %b ], [ 15, %c ], [ 9, %d ]
  store i32 %weight, ptr %out
  ret void
}
