# A plain compilation runs clang once.
printf '#!/bin/sh\necho run >>runs\nexec clang-22 "$@"\n' >counting
chmod +x counting
echo 'int f(void) { return N; }' >a.c
for target in '' --target=riscv64-linux-gnu --target=tiny16; do
  for flags in '-c' '-O2 -g -Wall -std=c17 -isystem . -MD -MF x.d -ffunction-sections -S -o x'; do
    rm -f runs
    DAGSMITH_CLANG=./counting $CC $target -D N=1 $flags a.c
    [[ $(cat runs) == run ]]
  done
done
