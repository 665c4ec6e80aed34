; What becomes of loops and of calls of the C library, and what must not.

declare double @sqrt(double)
declare double @pow(double, double)
declare void @log(ptr)

define void @a_fill_is_a_call(ptr %p, i32 %n) {
  ; has: llvm.memset
  ; lacks: phi
entry:
  br label %test
test:
  %i = phi i32 [ 0, %entry ], [ %next, %body ]
  %more = icmp slt i32 %i, %n
  br i1 %more, label %body, label %end
body:
  %wide = sext i32 %i to i64
  %at = getelementptr inbounds i32, ptr %p, i64 %wide
  store i32 0, ptr %at
  %next = add nsw i32 %i, 1
  br label %test
end:
  ret void
}

define void @a_copy_that_may_overlap_stays(ptr %p, ptr %q, i64 %n) {
  ; lacks: llvm.mem
entry:
  br label %body
body:
  %i = phi i64 [ 0, %entry ], [ %next, %body ]
  %from = getelementptr i8, ptr %q, i64 %i
  %to = getelementptr i8, ptr %p, i64 %i
  %byte = load i8, ptr %from
  store i8 %byte, ptr %to
  %next = add i64 %i, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %body, label %end
end:
  ret void
}

define void @a_counter_that_may_wrap_stays_narrow(ptr %p, i32 %start, i32 %n) {
  ; has: phi i32
  ; has: icmp ult
entry:
  br label %body
body:
  %i = phi i32 [ %start, %entry ], [ %next, %body ]
  %wide = zext i32 %i to i64
  %at = getelementptr i32, ptr %p, i64 %wide
  store i32 %i, ptr %at
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, %n
  br i1 %more, label %body, label %end
end:
  ret void
}

define i32 @a_short_loop_frees_its_array(i32 %x) {
  ; lacks: alloca
  ; lacks: phi
entry:
  %array = alloca [3 x i32]
  br label %body
body:
  %i = phi i64 [ 0, %entry ], [ %next, %body ]
  %at = getelementptr i32, ptr %array, i64 %i
  store i32 %x, ptr %at
  %next = add i64 %i, 1
  %more = icmp ult i64 %next, 3
  br i1 %more, label %body, label %end
end:
  %first = load i32, ptr %array
  ret i32 %first
}

define double @a_root_calls_only_for_errno(ptr %p) {
  ; has: llvm.sqrt
  ; has: call double @sqrt
  ; lacks: @pow
  ; lacks: %again
  %x = load double, ptr %p
  %square = call double @pow(double %x, double 2.0)
  %less = fsub double %square, 1.0
  %root = call double @sqrt(double %less)
  %again = load double, ptr %p
  %sum = fadd double %root, %again
  ret double %sum
}

define double @a_sum_of_squares_needs_no_call(double %x, double %y) {
  ; lacks: call double @sqrt
  %first = fmul double %x, %x
  %second = fmul double %y, %y
  %sum = fadd double %first, %second
  %root = call double @sqrt(double %sum)
  ret double %root
}

define i32 @errno_is_read_again(ptr %errno, double %x) {
  ; has: load i32
  store i32 0, ptr %errno
  %root = call double @sqrt(double %x)
  %code = load i32, ptr %errno
  ret i32 %code
}

define i64 @another_function_of_that_name_may_do_anything(ptr %p) {
  ; has: load i64
  store i64 0, ptr %p
  call void @log(ptr null)
  %x = load i64, ptr %p
  ret i64 %x
}

define double @only_an_exact_reciprocal_is_used(double %x) {
  ; has: fmul double %x
  ; has: %third = fdiv
  %quarter = fdiv double %x, 4.0
  %third = fdiv double %quarter, 3.0
  ret double %third
}

declare double @llvm.floor.f64(double)

define float @a_float_is_rounded_as_one(float %x) {
  ; has: llvm.floor.f32
  ; lacks: double
  %wide = fpext float %x to double
  %whole = call double @llvm.floor.f64(double %wide)
  %narrow = fptrunc double %whole to float
  ret float %narrow
}

define float @floorf(float %x) {
  ; lacks: llvm.floor.f32
  %wide = fpext float %x to double
  %whole = call double @llvm.floor.f64(double %wide)
  %narrow = fptrunc double %whole to float
  ret float %narrow
}

declare i32 @llvm.sdiv.fix.i32(i32, i32, i32)

define i32 @a_guarded_division_keeps_its_branch(i32 %x, i32 %y) {
  ; has: phi
entry:
  %is_zero = icmp eq i32 %y, 0
  br i1 %is_zero, label %end, label %divide
divide:
  %quotient = call i32 @llvm.sdiv.fix.i32(i32 %x, i32 %y, i32 8)
  br label %end
end:
  %result = phi i32 [ 0, %entry ], [ %quotient, %divide ]
  ret i32 %result
}
