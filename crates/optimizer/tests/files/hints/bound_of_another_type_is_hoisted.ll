; passes: hoist
define ptx_kernel void @k(ptr %count, ptr %out) {
entry:
  %n0 = load i32, ptr %count, align 4, !tbaa !3
  %any = icmp sgt i32 %n0, 0
  br i1 %any, label %loop, label %done
loop:
  %i = phi i32 [0, %entry], [%next, %loop]
  %slot = getelementptr inbounds float, ptr %out, i32 %i
  store float 1.0, ptr %slot, align 4, !tbaa !4
  %next = add nsw i32 %i, 1
  %n = load i32, ptr %count, align 4, !tbaa !3
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}
!0 = !{!"root"}
!1 = !{!"int", !0, i64 0}
!2 = !{!"float", !0, i64 0}
!3 = !{!1, !1, i64 0}
!4 = !{!2, !2, i64 0}
