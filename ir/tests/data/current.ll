; Every construct of LLVM 22's IR that the readers keep. `current.bc` is this file, assembled.
source_filename = "current.c"
target datalayout = "e-m:e-p:64:64-i64:64-i128:128-n32:64-S128"
target triple = "riscv64-unknown-linux-gnu"
module asm ".globl marker"
module asm "marker: \22quoted\22"

%pair = type { i32, %inner }
%inner = type <{ i8, [2 x i16] }>
%"odd name" = type { ptr, <2 x float> }
%hidden = type opaque

$group = comdat any
$single = comdat nodeduplicate

@ints = global { i1, i8, i24, i64, i65, i128, i200 } { i1 true, i8 -128, i24 8388607, i64 -9223372036854775808, i65 -1, i128 170141183460469231731687303715884105727, i200 -1234567890123456789012345678901234567890 }
@floats = constant { half, bfloat, float, float, double, x86_fp80, fp128, ppc_fp128 } { half 0xH3C00, bfloat 0xR3F80, float 1.5, float 0x7FF4000000000000, double 0x400921FB54442D18, x86_fp80 0xK4000C90FDAA22168C235, fp128 0xL8469898CC51701B84000921FB54442D1, ppc_fp128 0xM3FF00000000000003C90000000000000 }
@text = private unnamed_addr constant [6 x i8] c"a\0A\22\\\FF\00", align 1
@table = internal local_unnamed_addr global [3 x i32] [i32 1, i32 -2, i32 3], section ".data.table", align 16
@holes = weak hidden global [3 x i16] [i16 1, i16 undef, i16 poison]
@reals = weak_odr protected global [2 x double] [double 1.0, double -0.0]
@nested = linkonce_odr dso_local global %pair { i32 1, %inner <{ i8 2, [2 x i16] zeroinitializer }> }, comdat($group)
@single = linkonce global %"odd name" { ptr @later, <2 x float> splat (float 2.0) }, comdat
@"näme with spaces" = common global i32 0
@huge = global [4294967296 x i8] zeroinitializer
@unknown = external global %hidden
@maybe = extern_weak global i32
@copy = available_externally constant i32 7
@general = thread_local global i32 0
@local = thread_local(localdynamic) global i32 0
@initial = external thread_local(initialexec) global i32
@exec = thread_local(localexec) externally_initialized global i32 0
@far = addrspace(3) global i32 0
@inside = global ptr getelementptr inbounds nuw (%pair, ptr @nested, i64 0, i32 1, i32 1, i64 1)
@slot = global ptr getelementptr inbounds inrange(-8, 8) (i8, ptr @table, i64 8)
@relative = constant i32 trunc (i64 sub (i64 ptrtoint (ptr dso_local_equivalent @memory to i64), i64 ptrtoint (ptr @relative to i64)) to i32)
@labels = constant [1 x ptr] [ptr blockaddress(@control, %one)]
@later = global ptr inttoptr (i64 4096 to ptr)
@0 = private constant i8 1
@first = global ptr @0
@llvm.used = appending global [1 x ptr] [ptr @text], section "llvm.metadata"
@llvm.global_ctors = appending global [1 x { i32, ptr, ptr }] [{ i32, ptr, ptr } { i32 101, ptr @nothing, ptr null }]

declare i32 @personality(...)
declare noalias noundef align 16 ptr @allocate(i64 noundef) nounwind allocsize(0) memory(inaccessiblemem: readwrite, errnomem: write)
declare i32 @print(ptr readonly captures(none), ...) "frame-pointer"="all" "flag"
declare fastcc void @fill(ptr dead_on_unwind writable sret(%pair) align 4, ptr byval(%inner), i8 signext, i16 zeroext inreg)

define internal void @nothing() cold noinline section ".text.cold" comdat($group) align 32 prefix i32 1 prologue i8 2 {
  ret void
}

define ptr @resolver() alignstack(32) uwtable(sync) {
  ret ptr blockaddress(@control, %two)
}

define range(i32 -1, 10) i32 @integers(i32 %a, i32 %b, i128 %wide) {
  %add = add nuw nsw i32 %a, %b
  %sub = sub nsw i32 %add, -1
  %mul = mul nuw i32 %sub, 3
  %udiv = udiv exact i32 %mul, %b
  %sdiv = sdiv i32 %udiv, %b
  %urem = urem i32 %sdiv, %b
  %srem = srem i32 %urem, %b
  %shl = shl nsw i32 %srem, 1
  %lshr = lshr exact i32 %shl, 1
  %ashr = ashr i32 %lshr, 1
  %and = and i32 %ashr, u0xff
  %or = or disjoint i32 %and, 256
  %xor = xor i32 %or, undef
  %less = icmp samesign ult i32 %xor, %a
  %pick = select i1 %less, i32 %a, i32 poison, !prof !{!"branch_weights", i32 1, i32 9}, !unpredictable !{}
  %firm = freeze i32 %pick
  %narrow = trunc nuw nsw i128 %wide to i8
  %zext = zext nneg i8 %narrow to i32
  %sext = sext i8 %narrow to i128
  %big = add i128 %sext, -18446744073709551617
  %pointer = inttoptr i32 %zext to ptr
  %space = addrspacecast ptr %pointer to ptr addrspace(3)
  %number = ptrtoint ptr addrspace(3) %space to i64
  %address = ptrtoaddr ptr %pointer to i64
  %offset = add i64 %number, ptrtoint (ptr @table to i64)
  ret i32 %firm
}

define double @reals_of(float %x, <4 x float> %v) {
  %add = fadd fast float %x, 1.0
  %sub = fsub nnan ninf float %add, %x
  %mul = fmul reassoc nsz float %sub, %x
  %div = fdiv arcp contract afn float %mul, %x
  %rem = frem float %div, %x
  %neg = fneg nsz float %rem
  %less = fcmp nnan ult float %neg, %x
  %signed = fptosi float %neg to i32
  %unsigned = fptoui float %neg to i32
  %back = sitofp i32 %signed to half
  %again = uitofp nneg i32 %unsigned to double
  %short = fptrunc contract double %again to float
  %bits = bitcast float %short to <2 x i16>
  %lanes = fcmp oeq <4 x float> %v, zeroinitializer
  %mixed = select ninf <4 x i1> %lanes, <4 x float> %v, <4 x float> <float 1.0, float 2.0, float poison, float 4.0>
  %put = insertelement <4 x float> %mixed, float %x, i64 1
  %shuffled = shufflevector <4 x float> %put, <4 x float> poison, <3 x i32> <i32 3, i32 poison, i32 4>
  %splat = shufflevector <3 x float> %shuffled, <3 x float> %shuffled, <2 x i32> zeroinitializer
  %got = extractelement <2 x float> %splat, i32 %signed
  %root = call afn float @llvm.sqrt.f32(float %got)
  %long = fpext float %root to double
  ret double %long
}

define void @memory(ptr nonnull dereferenceable(16) %p, i64 %n, <2 x i64> %steps) {
  %one = alloca %pair, align 16
  %many = alloca i32, i64 %n, align 4
  call void @llvm.lifetime.start.p0(ptr %one)
  %field = getelementptr inbounds %pair, ptr %one, i64 0, i32 1, i32 1, i64 %n
  %each = getelementptr nusw nuw i8, ptr %p, <2 x i64> %steps
  %plain = load i8, ptr %p, align 1, !range !{i8 0, i8 2, i8 5, i8 9}, !invariant.load !{}
  store volatile i8 %plain, ptr getelementptr (i8, ptr @table, i64 4), align 1, !nontemporal !{i32 1}
  %atomic = load atomic volatile i32, ptr %p syncscope("singlethread") acquire, align 4
  store atomic i32 %atomic, ptr %p release, align 8
  %swap = cmpxchg weak volatile ptr %p, i32 %atomic, i32 1 acq_rel monotonic, align 4
  %old = atomicrmw volatile umax ptr %p, i32 1 seq_cst, align 4
  %real = atomicrmw fminimum ptr %p, float 1.0 monotonic, align 4
  fence syncscope("singlethread") seq_cst
  %won = extractvalue { i32, i1 } %swap, 1
  %whole = insertvalue %pair { i32 ptrtoint (ptr @table to i32), %inner undef }, i16 5, 1, 1, 0
  store %pair %whole, ptr %one, align 4
  store [2 x i16] [i16 1, i16 2], ptr %field, align 2
  %next = va_arg ptr %p, double
  call void @llvm.assume(i1 true) [ "align"(ptr %p, i64 8) ]
  call void @llvm.memcpy.p0.p0.i64(ptr align 4 %one, ptr %p, i64 8, i1 false)
  %stack = call i64 @llvm.read_register.i64(metadata !{!"sp"})
  notail call fastcc void @fill(ptr sret(%pair) %one, ptr byval(%inner) %p, i8 signext 1, i16 zeroext inreg 2) nounwind
  %count = tail call i32 (ptr, ...) @print(ptr @text, double %next, i32 signext %old)
  call void %p()
  %sum = call { i32, i32 } asm sideeffect alignstack "add $0, $1", "=r,=&r,*m,~{memory}"(ptr elementtype(i32) %p)
  ret void
}

define i32 @forward(i32 %first, ...) {
  %result = musttail call i32 (i32, ...) @forward(i32 %first, ...)
  ret i32 %result
}

define i64 @control(i32 %x, ptr %to) personality ptr @personality {
entry:
  switch i32 %x, label %early [
    i32 1, label %join
    i32 -2, label %join
    i32 3, label %jump
  ], !prof !{!"branch_weights", i32 1, i32 2, i32 3, i32 4}
late:
  %used = add i64 %defined, 1
  %done = icmp eq i64 %used, 0
  br i1 %done, label %join, label %early, !prof !{!"branch_weights", !"expected", i32 1, i32 2000}
early:
  %carried = phi i64 [ 0, %entry ], [ %used, %late ]
  %defined = mul i64 %carried, 2
  br label %late
jump:
  indirectbr ptr %to, [label %one, label %two]
one:
  %memory = invoke ptr @allocate(i64 8) to label %got unwind label %pad
got:
  store ptr blockaddress(@control, %one), ptr %memory, align 8
  callbr void asm "j ${1:l}", "r,!i"(i32 %x) to label %two [label %join]
two:
  unreachable
pad:
  %caught = landingpad { ptr, i32 } cleanup catch ptr @table catch ptr null filter [1 x ptr] [ptr @table] filter [0 x ptr] zeroinitializer
  resume { ptr, i32 } %caught
join:
  %merged = phi i64 [ ptrtoint (ptr @table to i64), %entry ], [ ptrtoint (ptr @table to i64), %entry ], [ %used, %late ], [ 1, %got ]
  ret i64 %merged
}

define i32 @debugged(i32 %x) !dbg !7 {
  %slot = alloca i32, align 4
    #dbg_declare(ptr %slot, !12, !DIExpression(), !13)
    #dbg_value(i32 %x, !12, !DIExpression(DW_OP_plus_uconst, 1, DW_OP_stack_value), !13)
  store i32 %x, ptr %slot, align 4, !dbg !13
  %twice = shl i32 %x, 1, !dbg !14
  ret i32 %twice, !dbg !14
}

declare float @llvm.sqrt.f32(float)
declare void @llvm.lifetime.start.p0(ptr)
declare void @llvm.assume(i1)
declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)
declare i64 @llvm.read_register.i64(metadata)

@other = weak alias i32, getelementptr (i8, ptr @table, i64 4)
@same = hidden unnamed_addr alias void (ptr, i64, <2 x i64>), ptr @memory
@chosen = ifunc void (), ptr @resolver

!llvm.module.flags = !{!0, !1, !2, !3}
!llvm.ident = !{!4}
!llvm.dbg.cu = !{!5}

!0 = !{i32 8, !"PIC Level", i32 2}
!1 = !{i32 1, !"target-abi", !"lp64d"}
!2 = !{i32 6, !"riscv-isa", !{!"rv64i2p1", !"rv64i2p1_m2p0"}}
!3 = !{i32 2, !"Debug Info Version", i32 3}
!4 = !{!"a front end"}
!5 = distinct !DICompileUnit(language: DW_LANG_C11, file: !6, producer: "a front end", emissionKind: FullDebug)
!6 = !DIFile(filename: "current.c", directory: "/src")
!7 = distinct !DISubprogram(name: "debugged", scope: !6, file: !6, line: 10, type: !8, scopeLine: 11, flags: DIFlagPrototyped | DIFlagAllCallsDescribed, spFlags: DISPFlagDefinition, unit: !5)
!8 = !DISubroutineType(types: !{})
!9 = !DIFile(filename: "twice.h", directory: "/src")
!10 = distinct !DISubprogram(name: "twice", linkageName: "_Z5twicei", scope: !9, file: !9, line: 2, type: !8, scopeLine: 2, spFlags: DISPFlagDefinition, unit: !5)
!11 = distinct !DILexicalBlock(scope: !7, file: !6, line: 12, column: 3)
!12 = !DILocalVariable(name: "slot", scope: !11, file: !6, line: 13)
!13 = !DILocation(line: 13, column: 9, scope: !11)
!14 = !DILocation(line: 3, column: 12, scope: !10, inlinedAt: !13)
