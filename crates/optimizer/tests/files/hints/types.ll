; passes: simplify, dead-code
; Only the store of a sibling type lets the load be reused.
define i32 @f(ptr %p, ptr %q) {
  %first = load i32, ptr %p, !tbaa !10
  store float 1.0, ptr %q, !tbaa !11
  %after_float = load i32, ptr %p, !tbaa !10
  store i8 1, ptr %q, !tbaa !12
  %after_char = load i32, ptr %p, !tbaa !10
  store i16 1, ptr %q, !tbaa !13
  %after_other_tree = load i32, ptr %p, !tbaa !10
  %a = xor i32 %first, %after_float
  %b = xor i32 %after_char, %after_other_tree
  %c = or i32 %a, %b
  ret i32 %c
}
!0 = !{!"root"}
!1 = !{!"char", !0, i64 0}
!2 = !{!"int", !1, i64 0}
!3 = !{!"float", !1, i64 0}
!4 = !{!"other root"}
!5 = !{!"other", !4, i64 0}
!10 = !{!2, !2, i64 0}
!11 = !{!3, !3, i64 0}
!12 = !{!1, !1, i64 0}
!13 = !{!5, !5, i64 0}
