#!/bin/sh
# Runs the hardware tests on core.v, and holds each trace against the simulator. It needs Icarus
# Verilog. Arguments go to `hardware-tests`, as in: sh hardware/test.sh -only=add,ldw
set -eu
cd "$(dirname "$0")/.."
out=target/hardware

cargo run -q -- hardware-tests -o "$out" "$@"
iverilog -Wall -o "$out/bench" hardware/bench.v hardware/core.v

failed=0
while read -r name; do
    test=$out/$name
    passes=true
    vvp -n "$out/bench" "+image=$test.mem" "+trace=$test.core" +cycles=100000 >"$test.log" 2>&1 ||
        passes=false
    cargo run -q -- run "$test.elf" --compare-trace "$test.core" >>"$test.log" 2>&1 || passes=false
    if ! $passes; then
        echo "FAIL $name"
        cat "$test.log"
        failed=$((failed + 1))
    fi
done <"$out/tests.txt"
echo "$failed failed"
[ "$failed" = 0 ]
