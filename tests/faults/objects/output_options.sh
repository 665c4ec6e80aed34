# -use-ctors and -nozero-initialized-in-bss place things as llc does, and -stack-size-section gives the
# size that the prologue takes.
cat >a.c <<'END'
void use(void *);
int zero = 0;
__thread int local_zero = 0;
__attribute__((constructor(200))) void early(void) { use(0); }
__attribute__((constructor)) void first(void) { use(0); }
__attribute__((constructor)) void second(void) { use(0); }
__attribute__((destructor)) void last(void) { use(0); }
void fixed(void) { char buffer[1000]; use(buffer); }
void dynamic(int size) { char buffer[size]; use(buffer); }
END
F=a.c ir x86_64-linux-gnu
places() {
  "$1" -use-ctors -nozero-initialized-in-bss case.ll -o - |
    awk '$1 == ".section" { split($2, name, ","); section = name[1] } $1 ~ /^\.(text|data|bss)$/ { section = $1 }
         $1 == ".quad" || $1 ~ /zero:/ { print section, $1, $1 == ".quad" ? $2 : "" }'
}
places llc-22 >expected
[[ $(wc -l <expected) == 6 ]]
places "$LLC" | diff expected -

$LLC -stack-size-section -filetype=obj case.ll -o a.o
llvm-readelf-22 --stack-sizes a.o >sizes
taken=$($LLC case.ll -o - | sed -n '/^fixed:/,/ret/s/.*subq.\$\([0-9]*\), %rsp/\1/p')
grep -E " $taken +fixed" sizes
lacks dynamic sizes
