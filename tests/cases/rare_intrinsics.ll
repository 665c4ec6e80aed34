; Intrinsics for which llc gives no reference on RISC-V, against results worked out from their definitions.
target triple = "riscv64-unknown-linux-gnu"

@lanes = global <4 x i32> <i32 10, i32 20, i32 30, i32 40>
@least = global i64 -9223372036854775808

define i32 @main() {
  %v = load volatile <4 x i32>, ptr @lanes
  %low = icmp ult <4 x i32> %v, splat (i32 35)
  %none = icmp eq <4 x i32> %v, zeroinitializer
  %last = call i32 @llvm.experimental.vector.extract.last.active.v4i32(<4 x i32> %v, <4 x i1> %low, i32 7)
  %default = call i32 @llvm.experimental.vector.extract.last.active.v4i32(<4 x i32> %v, <4 x i1> %none, i32 7)
  %bad1 = icmp ne i32 %last, 30
  %bad2 = icmp ne i32 %default, 7

  %sums = call <2 x i32> @llvm.vector.partial.reduce.add.v2i32.v4i32(<2 x i32> <i32 1, i32 2>, <4 x i32> %v)
  %sum = call i32 @llvm.vector.reduce.add.v2i32(<2 x i32> %sums)
  %bad3 = icmp ne i32 %sum, 103

  ; With 63 bits of fraction, -1 / -1 saturates. Quotients are rounded down: -1 / 3 is -0.0101...
  %x = load volatile i64, ptr @least
  %most = call i64 @llvm.sdiv.fix.sat.i64(i64 %x, i64 %x, i32 63)
  %bad4 = icmp ne i64 %most, 9223372036854775807
  %one = ashr i64 %x, 31
  %third = call i64 @llvm.sdiv.fix.i64(i64 %one, i64 12884901888, i32 32)
  %bad5 = icmp ne i64 %third, -1431655766
  %two_thirds = call i64 @llvm.udiv.fix.sat.i64(i64 %x, i64 -4611686018427387904, i32 64)
  %bad6 = icmp ne i64 %two_thirds, -6148914691236517206

  %any2 = or i1 %bad1, %bad2
  %any3 = or i1 %any2, %bad3
  %any4 = or i1 %any3, %bad4
  %any5 = or i1 %any4, %bad5
  %any6 = or i1 %any5, %bad6
  %status = zext i1 %any6 to i32
  ret i32 %status
}
