target datalayout = "e-i64:64-i128:128-v16:16-v32:32-n16:32:64"
target triple = "nvptx64-nvidia-cuda"

@count = addrspace(1) global i32 0, align 4, !dbg !12

define void @f(i32 %given) !dbg !2 {
  %pair = alloca [2 x i32], align 4
  call void @llvm.dbg.declare(metadata [2 x i32]* %pair, metadata !6, metadata !DIExpression()), !dbg !9
  call void @llvm.dbg.value(metadata i32 %given, metadata !5, metadata !DIExpression()), !dbg !9
  %sum = add i32 %given, 1, !dbg !10
  call void @llvm.dbg.value(metadata i32 %sum, metadata !11, metadata !DIExpression()), !dbg !10
  call void @llvm.dbg.value(metadata i16 7, metadata !11, metadata !DIExpression(DW_OP_LLVM_fragment, 16, 16)), !dbg !10
  ret void, !dbg !9
}

declare void @llvm.dbg.declare(metadata, metadata, metadata)
declare void @llvm.dbg.value(metadata, metadata, metadata)

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!14}
!0 = distinct !DICompileUnit(language: DW_LANG_C99, file: !1, emissionKind: FullDebug, globals: !{!12})
!1 = !DIFile(filename: "f.c", directory: "src")
!2 = distinct !DISubprogram(name: "f", file: !1, line: 3, type: !DISubroutineType(types: !{null, !4}), scopeLine: 4, spFlags: DISPFlagDefinition, unit: !0)
!3 = distinct !DISubprogram(name: "next", file: !1, line: 1, spFlags: DISPFlagDefinition | DISPFlagLocalToUnit, unit: !0)
!4 = !DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed)
!5 = !DILocalVariable(name: "given", arg: 1, scope: !2, file: !1, line: 3, type: !4)
!6 = !DILocalVariable(name: "pair", scope: !2, file: !1, line: 5, type: !7)
!7 = !DICompositeType(tag: DW_TAG_array_type, baseType: !4, size: 64, elements: !{!8})
!8 = !DISubrange(count: 2)
!9 = !DILocation(line: 5, column: 2, scope: !2)
!10 = !DILocation(line: 2, column: 9, scope: !3, inlinedAt: !9)
!11 = !DILocalVariable(name: "sum", scope: !3, file: !1, line: 2, type: !4)
!12 = !DIGlobalVariableExpression(var: !13, expr: !DIExpression())
!13 = distinct !DIGlobalVariable(name: "count", scope: !0, file: !1, line: 1, type: !4, isLocal: false, isDefinition: true)
!14 = !{i32 2, !"Debug Info Version", i32 3}
