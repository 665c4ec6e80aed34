# Turns a no_std Rust program into one module of IR, with the parts of `core` that it uses.
#
#   make -f PATH/Makefile primes.ll
#
# rustc does not know the CPU, so TARGET names one with the same width of pointer and byte order.

TARGET = mipsel-unknown-none
LIBRARY = $(shell rustc --print sysroot)/lib/rustlib/src/rust/library
RUSTC = rustc --edition 2024 --target $(TARGET) -O -Cpanic=abort -Ccodegen-units=1
AS_LIBRARY = --crate-type rlib --cap-lints allow -Clinker-plugin-lto
vpath %.rs $(dir $(lastword $(MAKEFILE_LIST)))

%.ll: %.rs libcore.rlib libcompiler_builtins.rlib
	$(RUSTC) -L. --crate-type staticlib -Clto=fat --emit llvm-ir=$@,link $<

libcore.rlib:
	RUSTC_BOOTSTRAP=1 $(RUSTC) $(AS_LIBRARY) --crate-name core $(LIBRARY)/core/src/lib.rs

# rustc insists on this crate. It can be empty, since dagsmith's runtime has its functions.
libcompiler_builtins.rlib: libcore.rlib
	echo '#![feature(compiler_builtins)] #![compiler_builtins] #![no_std]' | \
	    RUSTC_BOOTSTRAP=1 $(RUSTC) -L. $(AS_LIBRARY) --crate-name compiler_builtins -
