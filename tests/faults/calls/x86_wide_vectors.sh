# A vector that AVX-512 would pass in a wider register is refused wherever other compilers' code may be on
# the other side of the call, however AVX-512 is turned on, and nowhere else. A visible function's own
# vectors of 512 bits are the exception: see x86_wide_parameters.c.
compile() { $LLC -mtriple=x86_64-linux-gnu -o a.s "$@"; }
refuses() { fails compile "$@" && grep -q AVX errors; }
for on in '"target-features"="+avx512f"' '"target-features"="+avx2,+avx512bw"' '"target-cpu"="x86-64-v4"'; do
    visible="define <16 x float> @g(<16 x float> %x) $on { ret <16 x float> %x }"
    echo "$visible" | compile
    grep -q zmm0 a.s
    echo "$visible define void @f() $on { call <16 x float> @g(<16 x float> poison)  ret void }" | refuses
    echo "$visible @a = internal alias void (), ptr @g
        define void @f() $on { call <16 x float> @a(<16 x float> poison)  ret void }" | refuses
    echo "define void @f(<32 x float> %x) $on { ret void }" | refuses
    echo "define void @f(<16 x float> %x, ...) $on { ret void }" | refuses
    echo "define fastcc void @f(<16 x float> %x) $on { ret void }" | refuses
    echo "define void @f(<16 x float> %x) $on \"min-legal-vector-width\"=\"256\" { ret void }" | refuses
    echo "define void @f([8 x double], <16 x float> %x) $on { ret void }" | fails compile
    echo "define {i32, <8 x i64>} @f() $on { ret {i32, <8 x i64>} poison }" | refuses
    echo "define void @f(ptr %g) $on { call void (...) %g(<64 x i8> poison)  ret void }" | refuses
    local="define internal void @g(<16 x float> %x) $on { ret void }"
    echo "$local define ptr @f() { ret ptr @g }" | refuses
    echo "$local @table = global [1 x ptr] [ptr @g]" | refuses
    echo "$local define void @f() $on { call void @g(<16 x float> poison)  ret void }" | compile
    echo "define void @f(<8 x float> %x) $on { ret void }" | compile
done
echo 'define void @f(<32 x float> %x) { ret void }' | refuses -mcpu=x86-64-v4
echo 'define void @f(<16 x float> %x) { ret void }' | compile
echo 'define void @f(<16 x float> %x) "target-cpu"="x86-64-v4" "target-features"="-avx" { ret void }' | compile
