# `cc` removes its temporary folder when a signal ends it, and still ignores what its parent ignores.
printf '#!/bin/sh\nkill -"$SIGNAL" $PPID\nsleep 1\nexec clang-22 "$@"\n' >signalling
chmod +x signalling
echo 'int main(void) { return 0; }' >a.c
mkdir scratch
export DAGSMITH_CLANG=./signalling TMPDIR=$PWD/scratch
status=0
SIGNAL=TERM $CC a.c || status=$?
((status == 143))
[[ -z $(ls -A scratch) ]]
(trap '' HUP; SIGNAL=HUP $CC a.c)
./a.out
