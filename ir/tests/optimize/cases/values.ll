; Flags, poison, and what branches establish.

declare void @unknown()
declare void @use(i32)
declare i64 @llvm.expect.i64(i64, i64)
@maybe = extern_weak global i32

define i32 @merged_instructions_keep_common_flags(i32 %x, i32 %y) {
  ; lacks: nsw
  %first = add nsw i32 %x, %y
  call void @use(i32 %first)
  %second = add i32 %y, %x
  ret i32 %second
}

define i32 @a_freeze_stays(i32 %x) {
  ; has: freeze
  %r = freeze i32 %x
  ret i32 %r
}

define i32 @undef_does_not_become_a_value_that_may_be_poison(i1 %c, i32 %x) {
  ; has: undef
entry:
  br i1 %c, label %then, label %join
then:
  call void @unknown()
  br label %join
join:
  %r = phi i32 [%x, %then], [undef, %entry]
  ret i32 %r
}

define i32 @a_division_is_not_speculated(i32 %x, i32 %y) {
  ; has: br i1
entry:
  %is_zero = icmp eq i32 %y, 0
  br i1 %is_zero, label %join, label %divide
divide:
  %quotient = udiv i32 %x, %y
  br label %join
join:
  %r = phi i32 [%quotient, %divide], [0, %entry]
  ret i32 %r
}

define i1 @a_weak_symbol_may_be_null() {
  ; has: icmp
  %r = icmp eq ptr @maybe, null
  ret i1 %r
}

define double @a_nan_is_left_to_the_machine() {
  ; has: fdiv
  %r = fdiv double 0.0, 0.0
  ret double %r
}

define i32 @floats_fold() {
  ; has: ret i32 3
  %third = fdiv double 1.0, 3.0
  %product = fmul double %third, 10.0
  %r = fptosi double %product to i32
  ret i32 %r
}

define i1 @a_test_is_not_repeated(i32 %x) {
  ; lacks: 20
  %is_small = icmp ult i32 %x, 10
  br i1 %is_small, label %small, label %other
small:
  call void @unknown()
  %r = icmp slt i32 %x, 20
  ret i1 %r
other:
  ret i1 false
}

define void @two_tests_are_one(i32 %c) {
  ; has: add i32 %c, -48
  %above = icmp sge i32 %c, 48
  br i1 %above, label %second, label %done
second:
  %below = icmp sle i32 %c, 57
  br i1 %below, label %digit, label %done
digit:
  call void @unknown()
  br label %done
done:
  ret void
}

define void @an_expectation_is_a_weight(i64 %x) {
  ; has: !prof
  ; lacks: llvm.expect
  %expected = call i64 @llvm.expect.i64(i64 %x, i64 0)
  %is_set = icmp ne i64 %expected, 0
  br i1 %is_set, label %rare, label %done
rare:
  call void @unknown()
  br label %done
done:
  ret void
}

define i32 @a_switch_is_a_table(i32 %x) {
  ; has: @switch.table.a_switch_is_a_table
entry:
  switch i32 %x, label %join [i32 1, label %a  i32 2, label %b  i32 3, label %c  i32 5, label %a]
a:
  br label %join
b:
  br label %join
c:
  br label %join
join:
  %r = phi i32 [0, %entry], [17, %a], [4, %b], [99, %c]
  ret i32 %r
}

define i1 @nothing_exceeds_infinity(double %x) {
  ; has: ret i1 false
  %r = fcmp ogt double %x, 0x7FF0000000000000
  ret i1 %r
}

define i1 @a_square_may_be_a_nan(double %x) {
  ; has: fcmp
  %square = fmul double %x, %x
  %r = fcmp oge double %square, 0.0
  ret i1 %r
}

define <2 x i64> @a_vector_that_is_built_from_constants_is_one() {
  ; has: ret <2 x i64> <i64 8589934593, i64 4294967296>
  %one = insertelement <4 x i32> poison, i32 1, i32 0
  %two = insertelement <4 x i32> %one, i32 2, i32 1
  %four = shufflevector <4 x i32> %two, <4 x i32> zeroinitializer, <4 x i32> <i32 0, i32 1, i32 1, i32 0>
  %wide = bitcast <4 x i32> %four to <2 x i64>
  %less = sub <2 x i64> %wide, <i64 0, i64 2>
  ret <2 x i64> %less
}

define <2 x i64> @equal_vectors_are_one_operand(<2 x i64> %x) {
  ; has: mul <2 x i64> %first, %first
  %first = and <2 x i64> %x, <i64 5, i64 7>
  %second = and <2 x i64> %x, <i64 5, i64 7>
  %product = mul <2 x i64> %first, %second
  ret <2 x i64> %product
}
