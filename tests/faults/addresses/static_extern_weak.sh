# On every target and in every code model of static code, a weak function or variable that the library
# has lost by run time is null.
cat >a.ll <<'END'
@variable = extern_weak global i32
declare extern_weak void @function()

define i32 @main() {
  %has_function = icmp ne ptr @function, null
  %has_variable = icmp ne ptr @variable, null
  %has_either = or i1 %has_function, %has_variable
  %status = zext i1 %has_either to i32
  ret i32 %status
}
END
check() {
    $LLC -mtriple="$1-linux-gnu" -relocation-model=static "${@:2}" -filetype=obj a.ll -o a.o
    echo 'int variable; void function(void) {}' | "$1-linux-gnu-gcc" -xc -shared -fPIC - -o liboptional.so
    "$1-linux-gnu-gcc" -no-pie a.o -Wl,--no-as-needed -L. -loptional -o a
    echo | "$1-linux-gnu-gcc" -xc -shared - -o liboptional.so
    if [[ $1 == "$(uname -m)" ]]; then
        LD_LIBRARY_PATH=. ./a
    else
        "qemu-$1" -L "/usr/$1-linux-gnu" -E LD_LIBRARY_PATH=. ./a
    fi
}
check x86_64
check aarch64
check riscv64 -mattr=+d -target-abi=lp64d -code-model=small
check riscv64 -mattr=+d -target-abi=lp64d -code-model=medium
