# A clobber of a part of a register, of a wider view of it, or of a tuple, is one of the register: the
# argument that is in it moves away.
moves() {
  cat >case.ll <<E
define $2 @f($2 %a, $2 %b, $2 %c, $2 %d, $2 %e) nounwind {
  call void asm sideeffect "nop", "~{$4}"()
  call void asm sideeffect "nop", "{$3}"($2 %$5)
  ret $2 %$5
}
E
  $LLC -mtriple="$1-linux-gnu" case.ll -o clobbered.s
  sed -i "s/~{$4}/~{$3}/" case.ll
  $LLC -mtriple="$1-linux-gnu" case.ll -o named.s
  sed -i "s/~{$3}/~{memory}/" case.ll
  $LLC -mtriple="$1-linux-gnu" case.ll -o spared.s
  cmp clobbered.s named.s && ! cmp -s clobbered.s spared.s
}
for name in dh dl hdx DH; do moves x86_64 i64 rdx $name c; done
for name in ch hcx; do moves x86_64 i64 rcx $name d; done
for name in sih hsi; do moves x86_64 i64 rsi $name b; done
for name in r8b r8bh r8wh; do moves x86_64 i64 r8 $name e; done
for name in ymm2 zmm2; do moves x86_64 double xmm2 $name c; done
for name in b2 h2 q2 z2 b2_hi; do moves aarch64 double d2 $name c; done
for name in w2 w2_hi; do moves aarch64 i64 x2 $name c; done
for name in a2 x12_h; do moves riscv64 i64 x12 $name c; done
