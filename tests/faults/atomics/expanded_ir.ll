; Expanded atomics are valid IR, keep the entry's allocas fixed and the phis true, and take vectors.
; RUN: LD=-latomic runs x86_64
; RUN: LD=-latomic runs aarch64
; RUN: LD=-latomic BE='-mattr=+m,+a,+f,+d -target-abi=lp64d' runs riscv64
; RUN: LD=-latomic BE='-mattr=+m,+f,+d -target-abi=lp64d -start-before=isel' runs riscv64
; RUN: $LLC -march=riscv32 -stop-after=atomic-expand "$F" -o a.ll; opt-22 -passes=verify -disable-output a.ll; lacks atomicrmw a.ll; $LLC -march=riscv32 a.ll -o a.s; $LLC -march=riscv32 "$F" -o b.s; diff <(grep -w call a.s) <(grep -w call b.s)

@pair = global <2 x float> <float 1.0, float 2.0>, align 8
@bytes = global [16 x i8] c"\01\02\03\04\05\06\07\08\09\0A\0B\0C\0D\0E\0F\10", align 8

define i32 @main() {
entry:
  %old = atomicrmw fadd ptr @pair, <2 x float> <float 0.5, float 4.0> seq_cst, align 8
  %slot = alloca i32
  store volatile i32 3, ptr %slot
  br label %loop
loop:
  %turn = phi i32 [ 0, %entry ], [ %next, %loop ]
  %nand = atomicrmw nand ptr getelementptr (i8, ptr @bytes, i32 1), i8 15 acq_rel
  %and = atomicrmw and ptr getelementptr (i8, ptr @bytes, i32 2), i8 1 monotonic
  %misaligned = atomicrmw add ptr getelementptr (i8, ptr @bytes, i32 3), i32 1 seq_cst, align 1
  %next = add i32 %turn, 1
  %turns = load volatile i32, ptr %slot
  %more = icmp ne i32 %next, %turns
  br i1 %more, label %loop, label %done
done:
  %now = load atomic <2 x float>, ptr @pair acquire, align 8
  %sum = fadd <2 x float> %now, %old
  %bits = bitcast <2 x float> %sum to i64
  %floats = icmp ne i64 %bits, u0x4100000040200000
  %word = load i64, ptr @bytes
  %integers = icmp ne i64 %word, u0x080706050701FD01
  %wrong = or i1 %floats, %integers
  %status = zext i1 %wrong to i32
  ret i32 %status
}
