; What LLVM 14 writes and later versions do not. `legacy.bc` is this file, assembled by LLVM 14.
source_filename = "legacy.c"
target datalayout = "e-m:e-p:32:32-i64:64-n32-S128"
target triple = "riscv32-unknown-elf"

%list = type { %holder*, void (%holder)*, i32 }
%holder = type { %list, [2 x %list]* }

@head = global %holder zeroinitializer
@text = constant [3 x i8] c"hi\00"
@start = global i8* getelementptr inbounds ([3 x i8], [3 x i8]* @text, i32 0, i32 1)
@table = global { [2 x i8*] } { [2 x i8*] [i8* bitcast (%holder* @head to i8*), i8* null] }
@entry = global i8** getelementptr inbounds ({ [2 x i8*] }, { [2 x i8*] }* @table, i32 0, inrange i32 0, i32 1)
@maybe = extern_weak global i32

declare i32 @personality(...)
declare i32 @length(i8* nocapture readonly) argmemonly readonly
declare void (i32)* @handler(i32) readnone

define i32 @typed(%holder* byval(%holder) %h, <2 x i32>* %v) personality i8* bitcast (i32 (...)* @personality to i8*) !dbg !3 {
  %buffer = alloca [4 x i8], align 1
  %first = getelementptr [4 x i8], [4 x i8]* %buffer, i32 0, i32 0
  %bytes = bitcast %holder* %h to i8*
  call void @llvm.dbg.declare(metadata [4 x i8]* %buffer, metadata !4, metadata !DIExpression()), !dbg !5
  call void @llvm.lifetime.start.p0i8(i64 4, i8* %first)
  call void @llvm.memcpy.p0i8.p0i8.i32(i8* %first, i8* %bytes, i32 4, i1 false), !dbg !5
  %some = call <2 x i32> @llvm.masked.load.v2i32.p0v2i32(<2 x i32>* %v, i32 8, <2 x i1> <i1 true, i1 false>, <2 x i32> undef)
  %old = call void (i32)* @handler(i32 1)
  %count = call i32 bitcast (i32 (i8*)* @length to i32 (%holder*)*)(%holder* %h)
  %sum = add i32 %count, select (i1 icmp ne (i32* @maybe, i32* null), i32 and (i32 ptrtoint (i32* @maybe to i32), i32 7), i32 1)
  callbr void asm "j ${1:l}", "r,i,~{memory}"(i32 %sum, i8* blockaddress(@typed, %out)) to label %next [label %out]
next:
  ret i32 %sum
out:
  ret i32 0
}

define i8* @elsewhere() {
  ret i8* blockaddress(@typed, %next)
}

declare void @llvm.dbg.declare(metadata, metadata, metadata)
declare void @llvm.lifetime.start.p0i8(i64, i8*)
declare void @llvm.memcpy.p0i8.p0i8.i32(i8*, i8*, i32, i1)
declare <2 x i32> @llvm.masked.load.v2i32.p0v2i32(<2 x i32>*, i32, <2 x i1>, <2 x i32>)

!llvm.module.flags = !{!0}
!llvm.dbg.cu = !{!1}

!0 = !{i32 2, !"Debug Info Version", i32 3}
!1 = distinct !DICompileUnit(language: DW_LANG_C99, file: !2, producer: "old", emissionKind: FullDebug)
!2 = !DIFile(filename: "legacy.c", directory: "/src")
!3 = distinct !DISubprogram(name: "typed", scope: !2, file: !2, line: 1, type: !DISubroutineType(types: !{}), scopeLine: 2, spFlags: DISPFlagDefinition, unit: !1)
!4 = !DILocalVariable(name: "buffer", scope: !3, file: !2, line: 3)
!5 = !DILocation(line: 3, column: 8, scope: !3)
