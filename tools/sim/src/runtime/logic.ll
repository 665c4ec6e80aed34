; `and`, `or` and `xor` of a word for a CPU that lacks them, from sums and branches on the sign.

; Each bit of the result comes from the operands' top bits: it is `$both` if both are set, and `$one`
; if one is.
define signext $T @__$name$mode3($T %x, $T %y) nounwind {
entry:
  br label %bit
bit:
  %left = phi $T [ %x, %entry ], [ %next_left, %next ]
  %right = phi $T [ %y, %entry ], [ %next_right, %next ]
  %result = phi $T [ 0, %entry ], [ %longer, %next ]
  %count = phi $T [ -$bits, %entry ], [ %counted, %next ]
  %doubled = add $T %result, %result
  %left_is_set = icmp slt $T %left, 0
  br i1 %left_is_set, label %set, label %clear
set:
  %both_are_set = icmp slt $T %right, 0
  br i1 %both_are_set, label %both, label %one
clear:
  %right_is_set = icmp slt $T %right, 0
  br i1 %right_is_set, label %one, label %next
both:
  %from_both = add $T %doubled, $both
  br label %next
one:
  %from_one = add $T %doubled, $one
  br label %next
next:
  %longer = phi $T [ %from_both, %both ], [ %from_one, %one ], [ %doubled, %clear ]
  %next_left = add $T %left, %left
  %next_right = add $T %right, %right
  %counted = add $T %count, 1
  %more = icmp slt $T %counted, 0
  br i1 %more, label %bit, label %done
done:
  ret $T %longer
}
