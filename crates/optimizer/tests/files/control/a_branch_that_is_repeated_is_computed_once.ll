; passes: flatten, simplify, dead-code
define float @f(i1 %c, float %x) {
entry:
  br i1 %c, label %near1, label %far1
near1:
  %a1 = fmul float %x, 1.5
  %b1 = fadd float %a1, 2.5
  %c1 = fmul float %b1, %x
  %d1 = fadd float %c1, 1.0
  br label %join1
far1:
  %e1 = fmul float %x, 0.5
  %f1 = fadd float %e1, 4.0
  %g1 = fmul float %f1, %x
  br label %join1
join1:
  %weight1 = phi float [ %d1, %near1 ], [ %g1, %far1 ]
  br i1 %c, label %near2, label %far2
near2:
  %a2 = fmul float %x, 1.5
  %b2 = fadd float %a2, 2.5
  %c2 = fmul float %b2, %x
  %d2 = fadd float %c2, 1.0
  br label %join2
far2:
  %e2 = fmul float %x, 0.5
  %f2 = fadd float %e2, 4.0
  %g2 = fmul float %f2, %x
  br label %join2
join2:
  %weight2 = phi float [ %d2, %near2 ], [ %g2, %far2 ]
  %both = fmul float %weight1, %weight2
  ret float %both
}
