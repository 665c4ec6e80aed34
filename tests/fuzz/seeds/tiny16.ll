target triple = "tiny16"

define i32 @larger(i32 %a, ptr %p) {
  %b = load i32, ptr %p
  %less = icmp slt i32 %a, %b
  br i1 %less, label %scale, label %done
scale:
  %product = mul i32 %b, 10
  br label %done
done:
  %result = phi i32 [ %a, %0 ], [ %product, %scale ]
  ret i32 %result
}
