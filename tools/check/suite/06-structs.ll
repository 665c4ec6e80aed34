; A struct that is built through a hidden pointer, passed as a copy, and returned as a pair.
%record = type { i8, i32, [6 x i16] }

define internal void @make(ptr sret(%record) %out, i32 %seed) {
  call void @llvm.memset.p0.i16(ptr %out, i8 3, i16 16, i1 false)
  %field = getelementptr %record, ptr %out, i32 0, i32 1
  store i32 %seed, ptr %field
  ret void
}

define internal { i16, i32 } @spoil(ptr byval(%record) %copy) {
  %field = getelementptr %record, ptr %copy, i32 0, i32 1
  %item = getelementptr %record, ptr %copy, i32 0, i32 2, i32 3
  %wide = load i32, ptr %field
  %narrow = load i16, ptr %item
  store volatile i32 0, ptr %field
  %half = insertvalue { i16, i32 } poison, i16 %narrow, 0
  %pair = insertvalue { i16, i32 } %half, i32 %wide, 1
  ret { i16, i32 } %pair
}

define i32 @main() {
  %local = alloca %record
  call void @make(ptr sret(%record) %local, i32 1310737)
  call { i16, i32 } @spoil(ptr byval(%record) %local)
  %pair = call { i16, i32 } @spoil(ptr byval(%record) %local)
  %narrow = extractvalue { i16, i32 } %pair, 0
  %wide = extractvalue { i16, i32 } %pair, 1
  %high = lshr i32 %wide, 16
  %low = zext i16 %narrow to i32
  %status = add i32 %high, %low
  ret i32 %status
}
