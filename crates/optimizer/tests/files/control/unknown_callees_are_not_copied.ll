; passes: inherit-attributes, thread-jumps
declare void @unknown()
define void @f(ptr %p, i1 %inside) {
entry:
  br i1 %inside, label %before, label %all
before:
  store i32 1, ptr %p
  br label %all
all:
  call void @unknown()
  br i1 %inside, label %after, label %done
after:
  store i32 2, ptr %p
  br label %done
done:
  ret void
}
