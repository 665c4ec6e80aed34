; A label inside a function is no symbol, which would end the function for a disassembler or a profiler.
; RUN: for arch in x86_64 aarch64; do $LLC -mtriple=$arch-linux-gnu -filetype=obj "$F" -o a.o; llvm-readelf-22 -s a.o >symbols; lacks '\.L' symbols; runs $arch; done

@places = global [2 x ptr] [ptr blockaddress(@main, %wrong), ptr blockaddress(@main, %right)]

define i32 @main() {
  %to = load volatile ptr, ptr getelementptr (ptr, ptr @places, i64 1)
  indirectbr ptr %to, [label %wrong, label %right]
wrong:
  ret i32 1
right:
  %differs = icmp ne ptr %to, blockaddress(@main, %right)
  %status = zext i1 %differs to i32
  ret i32 %status
}
