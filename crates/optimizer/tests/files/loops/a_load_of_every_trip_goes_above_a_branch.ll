; passes: lift-loads
; run: 1 => 21 1
; run: 4 => 187 36
define ptx_kernel void @k(ptr %p, i32 %n) {
entry:
  %p1 = getelementptr i32, ptr %p, i32 1
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %row = getelementptr i32, ptr %p, i32 %i
  %px = getelementptr i32, ptr %row, i32 10
  %x = load i32, ptr %px
  %x.odd = trunc i32 %x to i1
  br i1 %x.odd, label %gather, label %second
gather:
  %py = getelementptr i32, ptr %p, i32 %x
  %loaded = load i32, ptr %py
  br label %second
second:
  %y = phi i32 [ 0, %loop ], [ %loaded, %gather ]
  %pz = getelementptr i32, ptr %row, i32 20
  %z = load i32, ptr %pz
  %z.odd = trunc i32 %z to i1
  br i1 %z.odd, label %write, label %latch
write:
  %sum = add i32 %y, %z
  store i32 %sum, ptr %p1
  br label %latch
latch:
  ; These stay below the store.
  %written = load i32, ptr %p1
  %total = load i32, ptr %p
  %part = add i32 %written, %z
  %larger = add i32 %total, %part
  store i32 %larger, ptr %p
  %next = add i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}
