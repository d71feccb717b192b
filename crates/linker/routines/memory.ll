; The functions of <string.h> that frontends call without defining them.

define ptr @memcpy(ptr %to, ptr %from, i64 %count) alwaysinline {
  call void @llvm.memcpy(ptr %to, ptr %from, i64 %count, i1 false)
  ret ptr %to
}

define ptr @memmove(ptr %to, ptr %from, i64 %count) alwaysinline {
  call void @llvm.memmove(ptr %to, ptr %from, i64 %count, i1 false)
  ret ptr %to
}

define ptr @memset(ptr %to, i32 %value, i64 %count) alwaysinline {
  %byte = trunc i32 %value to i8
  call void @llvm.memset(ptr %to, i8 %byte, i64 %count, i1 false)
  ret ptr %to
}

; The difference of the first bytes that differ among %count, or before a zero if %are_strings.
define i32 @__ptxc_compare_bytes(ptr %a, ptr %b, i64 %count, i1 %are_strings) alwaysinline {
entry:
  br label %test

test:
  %index = phi i64 [ 0, %entry ], [ %next, %compare ]
  %is_end = icmp eq i64 %index, %count
  br i1 %is_end, label %done, label %compare

compare:
  %a_place = getelementptr inbounds i8, ptr %a, i64 %index
  %b_place = getelementptr inbounds i8, ptr %b, i64 %index
  %a_byte = load i8, ptr %a_place
  %b_byte = load i8, ptr %b_place
  %a_number = zext i8 %a_byte to i32
  %b_number = zext i8 %b_byte to i32
  %difference = sub i32 %a_number, %b_number
  %differ = icmp ne i32 %difference, 0
  %is_zero = icmp eq i32 %a_number, 0
  %string_ends = and i1 %is_zero, %are_strings
  %stops = or i1 %differ, %string_ends
  %next = add i64 %index, 1
  br i1 %stops, label %done, label %test

done:
  %result = phi i32 [ 0, %test ], [ %difference, %compare ]
  ret i32 %result
}

define i32 @memcmp(ptr %a, ptr %b, i64 %count) {
  %result = call i32 @__ptxc_compare_bytes(ptr %a, ptr %b, i64 %count, i1 false)
  ret i32 %result
}

define i32 @bcmp(ptr %a, ptr %b, i64 %count) {
  %result = call i32 @__ptxc_compare_bytes(ptr %a, ptr %b, i64 %count, i1 false)
  ret i32 %result
}

define i32 @strncmp(ptr %a, ptr %b, i64 %count) {
  %result = call i32 @__ptxc_compare_bytes(ptr %a, ptr %b, i64 %count, i1 true)
  ret i32 %result
}

define i32 @strcmp(ptr %a, ptr %b) {
  %result = call i32 @__ptxc_compare_bytes(ptr %a, ptr %b, i64 -1, i1 true)
  ret i32 %result
}

; The index of the first of %count bytes that equals %wanted, or else %count.
define i64 @__ptxc_find_byte(ptr %bytes, i8 %wanted, i64 %count) alwaysinline {
entry:
  br label %test

test:
  %index = phi i64 [ 0, %entry ], [ %next, %compare ]
  %is_end = icmp eq i64 %index, %count
  br i1 %is_end, label %done, label %compare

compare:
  %place = getelementptr inbounds i8, ptr %bytes, i64 %index
  %byte = load i8, ptr %place
  %is_found = icmp eq i8 %byte, %wanted
  %next = add i64 %index, 1
  br i1 %is_found, label %done, label %test

done:
  ret i64 %index
}

define ptr @memchr(ptr %bytes, i32 %value, i64 %count) {
  %wanted = trunc i32 %value to i8
  %index = call i64 @__ptxc_find_byte(ptr %bytes, i8 %wanted, i64 %count)
  %is_missing = icmp eq i64 %index, %count
  %place = getelementptr i8, ptr %bytes, i64 %index
  %result = select i1 %is_missing, ptr null, ptr %place
  ret ptr %result
}

define i64 @strnlen(ptr %string, i64 %count) {
  %length = call i64 @__ptxc_find_byte(ptr %string, i8 0, i64 %count)
  ret i64 %length
}

define i64 @strlen(ptr %string) {
  %length = call i64 @__ptxc_find_byte(ptr %string, i8 0, i64 -1)
  ret i64 %length
}

; `llvm.experimental.memset.pattern`
define void @__ptxc_fill.$int(ptr %start, $int %pattern, i64 %count, i64 %stride, i1 %is_volatile) alwaysinline {
entry:
  br label %test

test:
  %index = phi i64 [ 0, %entry ], [ %next, %plain ], [ %next, %volatile ]
  %is_done = icmp eq i64 %index, %count
  br i1 %is_done, label %done, label %step

step:
  %offset = mul i64 %index, %stride
  %place = getelementptr inbounds i8, ptr %start, i64 %offset
  %next = add i64 %index, 1
  br i1 %is_volatile, label %volatile, label %plain

plain:
  store $int %pattern, ptr %place, align 1
  br label %test

volatile:
  store volatile $int %pattern, ptr %place, align 1
  br label %test

done:
  ret void
}
