; Awkward frames: larger than an offset reaches, aligned beyond the stack, and sized at run time.
@length = global i16 37

define internal i8 @ends(ptr %start, i16 %length, i8 %byte) {
  call void @llvm.memset.p0.i16(ptr %start, i8 %byte, i16 %length, i1 false)
  %index = sub i16 %length, 1
  %end = getelementptr i8, ptr %start, i16 %index
  %last = load i8, ptr %end
  ret i8 %last
}

define internal i8 @large(i8 %byte) {
  %small = alloca i8
  %area = alloca [5000 x i8]
  %far = getelementptr i8, ptr %area, i16 4990
  store volatile i8 %byte, ptr %small
  call i8 @ends(ptr %area, i16 5000, i8 4)
  %a = load volatile i8, ptr %far
  %b = load volatile i8, ptr %small
  %sum = add i8 %a, %b
  ret i8 %sum
}

define internal i8 @moving(i8 %byte) {
  %aligned = alloca i8, align 64
  store volatile i8 %byte, ptr %aligned
  %length = load volatile i16, ptr @length
  %area = alloca i8, i16 %length
  %a = call i8 @ends(ptr %area, i16 %length, i8 8)
  %b = load volatile i8, ptr %aligned
  store volatile ptr %aligned, ptr %area, align 1
  %seen = load volatile ptr, ptr %area, align 1
  %address = ptrtoint ptr %seen to i8
  %off = and i8 %address, 63
  %both = add i8 %a, %b
  %sum = add i8 %both, %off
  ret i8 %sum
}

define i32 @main() {
  %a = call i8 @large(i8 1)
  %b = call i8 @moving(i8 %a)
  %status = zext i8 %b to i32
  ret i32 %status
}
