//! The projects, and how each is configured, built and tested.

use dagsmith_harness::{Machine, Source};

use super::Project;

const X86_64: &[Machine] = &[Machine::X86_64];
const BOTH: &[Machine] = &[Machine::X86_64, Machine::AARCH64];
const ZLIB: &[(&str, Source)] = &[("ZLIB", Source::Debian("zlib"))];

/// The steps of a project that uses Autoconf and Automake.
const AUTOTOOLS: Project = Project {
    name: "",
    source: Source::Debian(""),
    other_sources: &[],
    machines: BOTH,
    is_quick: false,
    prepare: "",
    configure: "autoconf_configure",
    findings: "autoconf_findings",
    build: "make; make check TESTS=",
    test: "make check",
};

/// The steps of a project that uses CMake.
const CMAKE: Project = Project {
    configure: r#"cmake_configure -S "$SOURCE""#,
    findings: "cmake_findings",
    build: "make",
    test: "ctest --no-tests=error --output-on-failure",
    ..AUTOTOOLS
};

/// A crate as it is published, with the versions of its lock file.
const fn published(package: &'static str, version: &'static str) -> Project {
    Project {
        name: package,
        source: Source::Crate { package, version, folder: "" },
        machines: X86_64,
        configure: "copy_source",
        findings: "cargo_dagsmith tree --locked --edges features",
        build: "cargo_dagsmith test --locked --no-run",
        test: "cargo_dagsmith test --locked",
        ..AUTOTOOLS
    }
}

pub const PROJECTS: &[Project] = &[
    Project { name: "xz", source: Source::Debian("xz-utils"), ..AUTOTOOLS },
    Project {
        name: "libpng",
        source: Source::Debian("libpng1.6"),
        other_sources: ZLIB,
        // A patch of Debian's adds this test, and cannot give it its mode.
        prepare: "autoreconf --force --install; chmod +x tests/pnggetset",
        configure: "provide_zlib; autoconf_configure --enable-hardware-optimizations",
        // The others take half an hour under QEMU.
        test: r#"make check ${QEMU:+TESTS="tests/pngtest-all tests/pnggetset tests/pngvalid-standard \
                 tests/pngvalid-progressive-interlace-standard tests/pngvalid-gamma-sbit \
                 tests/pngstest-none tests/pngunknown-sAPI tests/pngimage-quick"}"#,
        ..AUTOTOOLS
    },
    Project {
        name: "xxhash",
        source: Source::Debian("xxhash"),
        is_quick: true,
        configure: "copy_source",
        // It has no configuration, and chooses its vector code by the compiler's macros.
        findings: "$CC $CFLAGS -E -dM xxhash.c | grep 'define XXH' | sort",
        // As Debian does, on x86 it is built to choose among SSE2, AVX2 and AVX-512 when it runs.
        build: "case $HOST in x86_64-*) export DISPATCH=1; esac; make",
        test: "make check test-xxhsum-c",
        ..AUTOTOOLS
    },
    Project {
        name: "libsodium",
        source: Source::Debian("libsodium"),
        prepare: "autoreconf --force --install",
        ..AUTOTOOLS
    },
    Project {
        name: "libdeflate",
        source: Source::Debian("libdeflate"),
        other_sources: ZLIB,
        is_quick: true,
        configure: "copy_source; provide_zlib; make programs/config.h",
        findings: "cat programs/config.h .build-config",
        build: "make all test_programs",
        test: "make check; WRAPPER= TESTDATA=lib/deflate_compress.c sh scripts/exec_tests.sh",
        ..AUTOTOOLS
    },
    Project {
        name: "zlib-ng",
        // The last release of the crate that has zlib-ng's tests and its AVX-512 code.
        source: Source::Crate { package: "libz-ng-sys", version: "1.1.8", folder: "src/zlib-ng" },
        configure: "copy_source
                    cmake_configure -S . -DFETCHCONTENT_SOURCE_DIR_GOOGLETEST=/usr/src/googletest",
        ..CMAKE
    },
    Project {
        name: "zlib-ng-2.3",
        // This release of the crate has no tests, so it stands in for zlib in those of zlib.
        source: Source::Crate { package: "libz-ng-sys", version: "1.1.33", folder: "src/zlib-ng" },
        other_sources: ZLIB,
        configure: "copy_source
                    cmake_configure -S . -DZLIB_COMPAT=ON -DBUILD_TESTING=OFF -DBUILD_SHARED_LIBS=OFF",
        build: r#"make
                  for test in example minigzip; do
                      $CC $CFLAGS $CPPFLAGS -DSTDC -include unistd.h -I. "$ZLIB/test/$test.c" libz.a -o $test
                  done"#,
        test: "./example
               cat *.c *.h libz.a >data
               for level in 1 2 3 4 5 6 7 8 9; do
                   ./minigzip -$level <data >data.gz; gzip -d <data.gz | cmp - data
                   gzip -$level <data >data.gz; ./minigzip -d <data.gz | cmp - data
               done",
        ..CMAKE
    },
    Project {
        name: "mbedtls",
        source: Source::Debian("mbedtls"),
        // Its own -Werror meets warnings that are newer than it is, under clang as well. As in Debian's
        // build, the sample programs are left out.
        configure: "copy_source
                    cmake_configure -S . -DMBEDTLS_FATAL_WARNINGS=OFF -DENABLE_PROGRAMS=OFF",
        // Its certificates have expired since its release, and its suites share files of keys.
        test: "faketime 2023-03-28 ctest -j1 --no-tests=error --output-on-failure",
        ..CMAKE
    },
    Project { name: "opus", source: Source::Debian("opus"), machines: X86_64, ..AUTOTOOLS },
    Project {
        name: "simdjson",
        source: Source::Debian("simdjson"),
        machines: X86_64,
        // Its own rules for the tests download data. These are some that need only the package.
        build: r#"make
                  mkdir -p tests; cd tests; ln -sfn "$SOURCE/jsonexamples" .
                  make VPATH="$SOURCE/tests $SOURCE/tests/dom $SOURCE/tests/ondemand" \
                      CPPFLAGS="$CPPFLAGS -I$SOURCE/include -I$SOURCE/tests" LDLIBS=../libsimdjson.a \
                      checkimplementation unicode_tests integer_tests \
                      random_string_number_tests ondemand_twitter_tests"#,
        test: "cd tests; ./checkimplementation
               # dagsmith computes AVX-512 in halves, so the last kernel too runs wherever AVX2 does.
               for kernel in fallback westmere haswell icelake; do
                   for test in *_tests; do SIMDJSON_FORCE_IMPLEMENTATION=$kernel ./$test; done
               done",
        ..CMAKE
    },
    Project {
        name: "musl",
        source: Source::Debian("musl"),
        machines: X86_64,
        configure: r#""$SOURCE/configure" --prefix="$PWD/installed" --syslibdir="$PWD/installed/lib""#,
        findings: "grep -E '^(C|LD)FLAGS|^LIBCC' config.mak",
        build: "make install",
        // It has no tests. The program is linked with it alone, statically and then dynamically.
        test: r#"echo '#include <math.h>
                       #include <stdio.h>
                       int main(int n, char **arguments) {
                           printf("hello %.3Lf %ld", sqrtl(n + 1), lrintl(fmodl(9.75 * n, 4)));
                       }' >hello.c
                 $CC -nostdinc -isystem installed/include -fPIE -c hello.c
                 $CC -nostdlib -static lib/crt1.o hello.o lib/libc.a -lgcc -o static
                 $CC -nostdlib -pie lib/Scrt1.o hello.o lib/libc.so -Wl,-dynamic-linker,"$PWD/lib/libc.so" -o dynamic
                 for program in static dynamic; do [ "$(./$program)" = "hello 1.414 2" ]; done"#,
        ..AUTOTOOLS
    },
    Project {
        name: "libffi",
        source: Source::Debian("libffi"),
        machines: X86_64,
        // As in Debian's build, the static trampolines are left out. clang 22 rejects their C. The
        // tests take any warning of clang's driver for a missing feature, and would skip closures.
        configure: r#"export CC="$CC -Qunused-arguments" CXX="$CXX -Qunused-arguments"
                      autoconf_configure --disable-builddir --disable-docs --disable-exec-static-tramp"#,
        build: "make",
        // DejaGnu asks `gcc` for its folders, and its status does not tell whether the tests ran.
        test: r#"mkdir -p names; ln -sf "$(command -v dagsmith-cc)" names/gcc
                 PATH=$PWD/names:$PATH make check; grep '^PASS: libffi.closures' testsuite/libffi.sum"#,
        ..AUTOTOOLS
    },
    Project { name: "mimalloc", source: Source::Debian("mimalloc"), machines: X86_64, ..CMAKE },
    Project {
        name: "linux",
        source: Source::Debian("linux"),
        other_sources: &[("OWN", Source::Own("tests/linux"))],
        machines: &[Machine::RV64GC],
        configure: r#"kernel_make tinyconfig
                      "$SOURCE/scripts/kconfig/merge_config.sh" -m .config "$OWN/small.config"
                      kernel_make olddefconfig"#,
        findings: "cat .config",
        build: r#"kernel_make Image
                  $CC -O2 -static "$OWN/init.c" -o first
                  echo 'file /init first 755 0 0' | usr/gen_init_cpio - | gzip >initramfs"#,
        // On the first CPU the kernel patches its code for Svpbmt, and on the second it does not.
        test: "for cpu in rv64,svpbmt=on rv64; do
                   timeout 300 qemu-system-riscv64 -M virt -cpu $cpu -smp 2 -nographic -nic none -no-reboot \
                       -kernel arch/riscv/boot/Image -initrd initramfs -append panic=-1 | tee console
                   grep -q '^init: all is well' console
                   if grep -E 'WARNING|BUG|Oops|panic -' console; then exit 1; fi
               done",
        ..AUTOTOOLS
    },
    Project {
        // The package leaves out one module of its tests.
        configure: "copy_source; sed -i '/^mod fuzz;/d' tests/lib.rs",
        ..published("regex", "1.13.2")
    },
    published("rand", "0.10.5"),
    published("sha2", "0.11.3"),
    published("serde_json", "1.0.158"),
    published("crc32fast", "1.5.6"),
    Project {
        name: "dagsmith",
        source: Source::Own(""),
        machines: X86_64,
        configure: "",
        findings: r#"cargo_dagsmith tree --locked --manifest-path "$SOURCE/Cargo.toml" -p dagsmith --edges features"#,
        build: r#"cargo_dagsmith build --locked --manifest-path "$SOURCE/Cargo.toml" -p dagsmith --bin dagsmith"#,
        // It must simulate a program, and write what the dagsmith that built it writes.
        test: r#"built=target/dagsmith/debug/dagsmith
                 [ "$($built run "$SOURCE/docs/examples/gcd.ll")" = 21 ]
                 for target in riscv64 aarch64 x86_64; do
                     set -- --target=$target-linux-gnu -O2 -g -c "$SOURCE/tools/bench/small/calculator.c"
                     $built cc "$@" -o second.o; $CC "$@" -o first.o; cmp first.o second.o
                 done"#,
        ..AUTOTOOLS
    },
    Project {
        name: "cpython",
        source: Source::Debian("python3.11"),
        machines: X86_64,
        // Debian's patches change configure.ac. The macros of aclocal.m4 stay as they ship.
        prepare: "autoconf",
        build: "make",
        // The language, the numbers, the containers and the modules that are written in C.
        // With Debian's patches, pyexpat does not compile as a shared module, under clang as well.
        // The test that is ignored runs gcc.
        test: "./python -m test --timeout 1200 --ignore test_find_on_libpath $(printf 'test_%s ' \
                   grammar opcodes builtin types descr class call generators coroutines exceptions \
                   except_star patma scope sys_settrace compile ast dis peepholer frame gc weakref \
                   int long float complex bool math cmath fractions strtod random struct array \
                   list tuple dict set deque heapq bisect sort range itertools functools operator \
                   bytes unicode format fstring codecs re json csv marshal binascii \
                   zlib bz2 lzma hashlib hmac sqlite3 ctypes decimal memoryview mmap time)",
        ..AUTOTOOLS
    },
];
