define void @scoped(ptr %to, ptr %from, ptr %other) null_pointer_is_valid {
  call void @llvm.assume(i1 true) [ "align"(ptr %to, i64 16), "nonnull"(ptr %from) ]
  %a = load i32, ptr %from, !alias.scope !3, !noalias !4
  store i32 %a, ptr %to, !alias.scope !4, !noalias !3
  store i32 %a, ptr %other
  ret void
}

define void @declared(ptr %to) {
  call void @llvm.experimental.noalias.scope.decl(metadata !3)
  store i32 1, ptr %to, !alias.scope !3
  ret void
}

!0 = distinct !{!0, !"call"}
!1 = distinct !{!1, !0, !"from"}
!2 = distinct !{!2, !0, !"to"}
!3 = !{!1}
!4 = !{!2}
