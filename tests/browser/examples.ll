; Follows docs/examples/call.ll and gcd.ll in the page that examples.js and keyboard.js work.

declare i64 @step(i64)

; A product that does not change in the loop, a twin that a dominating block has, and a rare path.
define i64 @shuffled(i64 %n, i64 %k, ptr %p) nounwind {
entry:
  %square = mul i64 %n, %n
  store i64 %square, ptr %p
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  %invariant = xor i64 %k, %n
  %hit = icmp eq i64 %i, %invariant
  br i1 %hit, label %rare, label %latch, !prof !0
rare:
  store volatile i64 %i, ptr %p
  br label %latch
latch:
  %next = call i64 @step(i64 %i)
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  %twin = mul i64 %n, %n
  ret i64 %twin
}

!0 = !{!"branch_weights", i32 1, i32 1000}
