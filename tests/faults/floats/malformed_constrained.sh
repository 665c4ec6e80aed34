# A constrained intrinsic that does not exist, or has the wrong types, is an error with its line.
call() {
    printf 'define void @f() {\n%%r = call %s\nret void\n}\n' "$1" >a.ll
    fails "$LLC" a.ll -o a.s && grep 'a.ll:2' errors
}
call 'float @llvm.experimental.constrained.cbrt(float 1.0, metadata !"fpexcept.strict")'
call 'float @llvm.experimental.constrained.fadd(float 1.0, i32 1, metadata !"fpexcept.strict")'
call 'i32 @llvm.experimental.constrained.trunc(i64 1, metadata !"fpexcept.strict")'
call 'i1 @llvm.experimental.constrained.fcmp(float 1.0, float 1.0, metadata !"big", metadata !"fpexcept.strict")'
