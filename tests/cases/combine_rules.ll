; The combine rules that random programs seldom meet give the right values.
target datalayout = "e-m:e-p:64:64-i64:64-i128:128-n32:64-S128"
target triple = "riscv64-unknown-linux-gnu"

@cell = global float 0.0

define i64 @add_cancels(i64 %a, i64 %b) {
  %difference = sub i64 %a, %b
  %r = add i64 %difference, %b
  ret i64 %r
}

define i1 @carry_of_increment(i64 %a) {
  %next = add i64 %a, 1
  %r = icmp ult i64 %next, %a
  ret i1 %r
}

define i64 @multiply_constants(i64 %a) "target-features"="+m" {
  %once = mul i64 %a, 1000003
  %r = mul i64 %once, 7777777
  ret i64 %r
}

define i32 @multiply_lanes_by_shift(i32 %a) {
  %v = insertelement <2 x i32> <i32 0, i32 1>, i32 %a, i32 0
  %times = mul <2 x i32> %v, splat (i32 8)
  %r = call i32 @llvm.vector.reduce.add.v2i32(<2 x i32> %times)
  ret i32 %r
}

define i64 @round_trip(i64 %a) {
  %swapped = call i64 @llvm.bswap.i64(i64 %a)
  %r = call i64 @llvm.bswap.i64(i64 %swapped)
  ret i64 %r
}

define i64 @select_equal(i64 %a, i64 %b) {
  %same = icmp eq i64 %a, %b
  %r = select i1 %same, i64 %a, i64 %b
  ret i64 %r
}

; Its caller needs no Zbb, and QEMU's default CPU has it.
define i64 @select_extreme(i64 %a, i64 %b) "target-features"="+zbb" {
  %less = icmp slt i64 %a, %b
  %r = select i1 %less, i64 %a, i64 %b
  ret i64 %r
}

define void @store_bits(ptr %p) "target-features"="+f,+d" {
  store float -1.5, ptr %p
  ret void
}

define i64 @vector_round_trip(i64 %a) {
  %lanes = bitcast i64 %a to <4 x i16>
  %r = bitcast <4 x i16> %lanes to i64
  ret i64 %r
}

; The exit status is the number of checks that fail.
@failures = global i32 0

define void @expect(i64 %found, i64 %wanted) {
  %wrong = icmp ne i64 %found, %wanted
  %one = zext i1 %wrong to i32
  %before = load i32, ptr @failures
  %after = add i32 %before, %one
  store i32 %after, ptr @failures
  ret void
}

define i32 @main() {
  %a = call i64 @add_cancels(i64 -5, i64 9)
  call void @expect(i64 %a, i64 -5)
  %wraps = call i1 @carry_of_increment(i64 -1)
  %stays = call i1 @carry_of_increment(i64 0)
  %b = select i1 %wraps, i64 1, i64 0
  %c = select i1 %stays, i64 1, i64 0
  call void @expect(i64 %b, i64 1)
  call void @expect(i64 %c, i64 0)
  %d = call i64 @multiply_constants(i64 -2)
  call void @expect(i64 %d, i64 -15555600666662)
  %e = call i32 @multiply_lanes_by_shift(i32 -3)
  %f = sext i32 %e to i64
  call void @expect(i64 %f, i64 -16)
  %g = call i64 @round_trip(i64 258)
  call void @expect(i64 %g, i64 258)
  %h = call i64 @select_equal(i64 3, i64 4)
  call void @expect(i64 %h, i64 4)
  %i = call i64 @select_extreme(i64 3, i64 -4)
  call void @expect(i64 %i, i64 -4)
  call void @store_bits(ptr @cell)
  %bits = load i32, ptr @cell
  %j = zext i32 %bits to i64
  call void @expect(i64 %j, i64 3217031168)
  %k = call i64 @vector_round_trip(i64 -65537)
  call void @expect(i64 %k, i64 -65537)
  %status = load i32, ptr @failures
  ret i32 %status
}
