# A vector that AVX would pass in a wider register is refused wherever other compilers' code may be on
# the other side of the call, however AVX is turned on, and nowhere else.
compile() { $LLC -mtriple=x86_64-linux-gnu -o a.s "$@"; }
refuses() { fails compile "$@" && grep -q AVX errors; }
for on in '"target-features"="+avx"' '"target-features"="+avx512f"' '"target-cpu"="x86-64-v3"'; do
    echo "define void @f(<8 x float> %x) $on { ret void }" | refuses
    echo "define {i32, <8 x i64>} @f() $on { ret {i32, <8 x i64>} poison }" | refuses
    echo "define void @f(ptr %g) $on { call void (...) %g(<32 x i8> poison)  ret void }" | refuses
    local="define internal void @g(<8 x float> %x) $on { ret void }"
    echo "$local define ptr @f() { ret ptr @g }" | refuses
    echo "$local @table = global [1 x ptr] [ptr @g]" | refuses
    echo "$local define void @f() $on { call void @g(<8 x float> poison)  ret void }" | compile
    echo "define void @f(<4 x float> %x) $on { ret void }" | compile
done
echo 'define void @f(<8 x float> %x) { ret void }' | refuses -mcpu=x86-64-v3
echo 'define void @f(<8 x float> %x) { ret void }' | compile
echo 'define void @f(<8 x float> %x) "target-cpu"="x86-64-v3" "target-features"="-avx" { ret void }' | compile
