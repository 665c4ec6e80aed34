# What a case can use. $F is the case's file, $LLC the back end and $CC its C compiler.
# A case may set BE to more flags for the back end, and LD to more for the linker.
# shellcheck disable=SC2086 # Those variables are lists of words.
set -eo pipefail

# ir TRIPLE [CLANG FLAG...] puts the case's IR in case.ll.
ir() {
    case $F in
    *.ll) cp "$F" case.ll ;;
    *) clang-22 --target="$1" -O2 -w "${@:2}" -S -emit-llvm "$F" -o case.ll ;;
    esac
}

# asm TRIPLE [CLANG FLAG...] puts its assembly in case.s.
asm() {
    ir "$@" && $LLC -mtriple="$1" $BE case.ll -o case.s
}

# fails COMMAND... holds if the command exits with 1 and an error, which it leaves in `errors`.
fails() {
    "$@" 2>errors && return 1
    (($? == 1)) && grep -q error errors
}

# refused TRIPLE [CLANG FLAG...] holds if clang takes the case and the back end fails on it.
refused() {
    ir "$@" && fails $LLC -mtriple="$1" $BE case.ll -o case.s
}

# runs ARCH [CLANG FLAG...] holds if the case, built for Linux, exits with 0. If it tests the macro
# PEER, clang also compiles it with that defined, and the two objects are linked.
runs() {
    local triple=$1-linux-gnu objects=(case.o) program=(./case)
    [[ $1 == "$(uname -m)" ]] || program=("qemu-$1" -L "/usr/$triple" ./case)
    if grep -q 'def PEER' "$F"; then
        clang-22 --target="$triple" -O2 -w "${@:2}" -DPEER -c "$F" -o peer.o || return
        objects+=(peer.o)
    fi
    ir "$triple" "${@:2}" &&
        $LLC -mtriple="$triple" -relocation-model=pic $BE -filetype=obj case.ll -o case.o &&
        "$triple-g++" "${objects[@]}" -o case $LD && "${program[@]}"
}

# lacks PATTERN FILE holds if the file exists and no line matches the extended regular expression.
lacks() {
    grep -E -- "$1" "$2" >&2 && return 1
    (($? == 1))
}
