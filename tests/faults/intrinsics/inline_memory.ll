; llvm.memcpy.inline and llvm.memset.inline touch exactly their bytes and call nothing, at any length.
; RUN: $LLC run -march=riscv32 "$F"; $LLC -march=riscv32 "$F" -o a.s; lacks 'mem(set|cpy)$|__mul' a.s
; RUN: $LLC run -march=tiny16 "$F"
; RUN: runs x86_64; BE=-O0 runs aarch64

@from = global [4096 x i8] zeroinitializer, align 8
@to = global [4096 x i8] zeroinitializer, align 8

; Whether the first `length` bytes of @to are `byte`, and the next is not.
define i1 @has(i8 %byte, i16 %length) noinline {
entry:
  br label %loop
loop:
  %i = phi i16 [ 0, %entry ], [ %next, %loop ]
  %p = getelementptr i8, ptr @to, i16 %i
  %found = load i8, ptr %p
  %next = add i16 %i, 1
  %same = icmp eq i8 %found, %byte
  br i1 %same, label %loop, label %done
done:
  %right = icmp eq i16 %i, %length
  ret i1 %right
}

define i32 @main() {
entry:
  br label %loop
loop:
  %length = phi i16 [ 0, %entry ], [ %next, %loop ]
  %low = trunc i16 %length to i8
  %byte = or i8 %low, 128
  call void @llvm.memset.inline.p0.i16(ptr align 8 @from, i8 %byte, i16 3000, i1 false)
  call void @llvm.memset.inline.p0.i16(ptr align 8 @from, i8 %byte, i16 16, i1 false)
  call void @llvm.memcpy.inline.p0.p0.i16(ptr align 8 @to, ptr align 8 @from, i16 %length, i1 false)
  %copied = call i1 @has(i8 %byte, i16 %length)
  call void @llvm.memset.inline.p0.i16(ptr @to, i8 5, i16 %length, i1 true)
  %filled = call i1 @has(i8 5, i16 %length)
  %right = and i1 %copied, %filled
  %next = add i16 %length, 1
  %more = icmp ne i16 %next, 40
  %again = and i1 %right, %more
  br i1 %again, label %loop, label %done
done:
  %status = select i1 %right, i32 0, i32 1
  ret i32 %status
}
