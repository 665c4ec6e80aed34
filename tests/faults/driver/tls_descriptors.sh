# A request for TLS descriptors is met where the target has them, and refused elsewhere.
echo '__thread int t; int f(void) { return t; }' >a.c
echo 'int f(void) { return 1; }' >plain.c
$CC --target=aarch64-linux-gnu -fPIC -mllvm -enable-tlsdesc -S a.c
grep tlsdesccall a.s
fails $CC --target=aarch64-linux-gnu -femulated-tls -S a.c
fails $CC --target=x86_64-linux-gnu -fPIC -mtls-dialect=gnu2 -S a.c
fails $CC --target=riscv64-linux-gnu -fPIC -mtls-dialect=desc -S a.c
$CC --target=x86_64-linux-gnu -fPIC -mtls-dialect=gnu2 -S plain.c
