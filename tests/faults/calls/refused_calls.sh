# A call that cannot be made as asked is refused, with the reason.
refuses() {
    fails $LLC -mtriple="$1" -o a.s "${@:3}" && grep -q "$2" errors
}
for triple in x86_64-linux-gnu aarch64-linux-gnu riscv64-linux-gnu; do
    for convention in ghccc swiftcc swifttailcc x86_regcallcc 'cc 11'; do
        echo "define $convention void @f() { ret void }" | refuses $triple convention
        echo "define void @f(ptr %g) { call $convention void %g()  ret void }" | refuses $triple convention
    done
    echo 'define tailcc void @f(i32, ...) { ret void }' | refuses $triple variadic
    echo 'define tailcc void @f(ptr %g) { tail call tailcc [20 x i64] %g()  ret void }' |
        refuses $triple 'must be a tail call'
done
