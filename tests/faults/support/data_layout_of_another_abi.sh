# A module whose pointers or byte order are not its target's is refused, whatever its triple says.
for layout in e-p:32:32 E-p:64:64 e-p:64:64:64:32 e-A5; do
  printf 'target datalayout = "%s"\n@p = global ptr null\n' $layout >a.ll
  fails $LLC -mtriple=aarch64-linux-gnu a.ll
  grep 'data layout' errors
done
