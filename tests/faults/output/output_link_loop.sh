# A chain of links is followed from each link's own folder, and a loop is an error.
mkdir d
ln -s d/middle.s link.s
ln -s real.s d/middle.s
$LLC -mtriple=riscv64 /dev/null -o link.s
test -L d/middle.s -a -f d/real.s
ln -s loop.s loop.s
fails $LLC -mtriple=riscv64 /dev/null -o loop.s
test -L loop.s
