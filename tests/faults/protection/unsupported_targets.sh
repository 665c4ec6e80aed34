# A protection for which the target declares no hook is refused, never dropped.
refuses() {
  echo "define void @f() $2 { ret void }" >a.ll
  fails $LLC -march="$1" a.ll -o a.s
  grep "$3" errors
}
refuses tiny16 '"probe-stack"="inline-asm"' probe-stack
refuses x86-64 '"sign-return-address"="all"' sign-return-address
refuses x86-64 '"branch-target-enforcement"' branch-target-enforcement
refuses aarch64 '"sign-return-address"="some"' sign-return-address
refuses aarch64 '"probe-stack"="inline-asm" "stack-probe-size"="large"' stack-probe-size
