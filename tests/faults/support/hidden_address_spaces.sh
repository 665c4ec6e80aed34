# A pointer of a refused address space is found in aggregates, vectors, constants and variables.
while read -r ir; do
  echo "$ir" >a.ll
  llvm-as-22 a.ll
  for input in a.ll a.bc; do
    fails $LLC -march=tiny16 $input
    grep 'address space 3' errors
  done
done <<'END'
@g = addrspace(3) global i8 0
@g = global { i8, [2 x ptr addrspace(3)] } zeroinitializer
define void @f(ptr %p) { store <2 x ptr addrspace(3)> zeroinitializer, ptr %p  ret void }
define i8 @f() { %x = load i8, ptr addrspace(3) null  ret i8 %x }
define void @f() addrspace(3) { ret void }
define void @f() { %slot = alloca i8, addrspace(3)  ret void }
END
