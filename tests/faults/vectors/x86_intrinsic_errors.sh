# An intrinsic that cannot be compiled is an error that says why.
refuses() { fails $LLC -march=x86-64 -o a.s "${@:2}" && grep -q -- "$1" errors; }
call() { echo "define $1 @f($2 %x) { %y = call $1 @llvm.x86.$3($4)  ret $1 %y }"; }
V='<8 x i32>'; W='<16 x float>'
call "$V" "$V" avx2.phadd.d "$V %x, $V %x" | refuses 'needs -mattr=+avx'
call "$W" "$W" avx512.add.ps.512 "$W %x, $W %x, i32 9" | refuses 'current rounding mode' -mattr=+avx2
call "$W" "$W" avx512.mask.reduce.ps.512 "$W %x, i32 0, $W %x, i16 -1, i32 4" | refuses 'not an intrinsic that dagsmith knows'
for name in pternlog.d.256 vpdpbusd.256 vpermi2var.d.256 mask.compress.v8i32 mask.pmov.db.256; do
    call "$V" float "avx512.$name" "float %x, i8 1, ptr null" | refuses "$name"
    call "$V" "$V" "avx512.$name" "$V %x, float 1.0, i32 0, i32 150" | refuses "$name"
done
