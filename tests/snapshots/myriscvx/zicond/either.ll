; One of two values, with no branch.
; flags: -mattr=+zicond
; lacks: beqz, bnez, seqz, snez

define i64 @by_truth(i1 zeroext %c, i64 %x, i64 %y) {
  %r = select i1 %c, i64 %x, i64 %y
  ret i64 %r
}

define i64 @by_eq(i64 %n, i64 %x, i64 %y) {
  %a = icmp eq i64 %n, 0
  %r = select i1 %a, i64 %x, i64 %y
  ret i64 %r
}

define i64 @by_ne(i64 %n, i64 %x, i64 %y) {
  %a = icmp ne i64 %n, 0
  %r = select i1 %a, i64 %x, i64 %y
  ret i64 %r
}
