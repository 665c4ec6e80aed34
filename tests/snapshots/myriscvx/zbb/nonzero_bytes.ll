; Each byte becomes all ones unless it is zero.
; flags: -mattr=+m,+zbb

define i64 @spread(i64 %x) {
  %a = and i64 %x, 9187201950435737471
  %b = add i64 %a, 9187201950435737471
  %c = or i64 %b, %x
  %d = and i64 %c, -9187201950435737472
  %e = lshr i64 %d, 7
  %r = mul i64 %e, 255
  ret i64 %r
}
