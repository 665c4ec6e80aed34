# `.cfi_` directives take x86-64's registers by name, as llvm-mc does.
cat >a.s <<'END'
f: .cfi_startproc
push %rbp; .cfi_adjust_cfa_offset 8; .cfi_rel_offset %rbp, 0
mov %rsp, %rbp; .cfi_def_cfa_register %rbp; .cfi_register %rbx, %r11; .cfi_val_offset %r12, -32
ret; .cfi_undefined %rip
.cfi_endproc
END
$LLC as -march=x86-64 a.s -o ours.o
llvm-mc-22 --triple=x86_64 -filetype=obj a.s -o theirs.o
rows() { readelf --debug-dump=frames-interp "$1" | grep -E '^0{12}|LOC'; }
diff <(rows ours.o) <(rows theirs.o)
