define ptr addrspace(1) @skip_blanks(ptr addrspace(1) %start) {
entry:
  br label %loop
loop:
  %here = phi ptr addrspace(1) [ %start, %entry ], [ %next, %loop ]
  %word = load i32, ptr addrspace(1) %here
  %next = getelementptr i8, ptr addrspace(1) %here, i64 4
  %is_blank = icmp eq i32 %word, 0
  br i1 %is_blank, label %loop, label %done
done:
  ret ptr addrspace(1) %next
}
