//! Where each flag of the command line goes.
//!
//! clang's driver sees nearly every flag, and gives it its meaning. This table holds what dagsmith
//! must know before clang runs; a flag that it does not name is for clang alone. What a flag asks of
//! the code generator is read afterwards, from clang's own command: see [`back_end`](super::back_end).

use super::pattern::listed;

/// What the driver does with a flag.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Route {
    /// clang gets it, and nothing else need know.
    Clang,
    /// It asks for no machine code, so clang does the whole job.
    NoCode,
    /// It adds a step, or a file that is named after the output. clang is asked for its plan.
    Plan,
    /// It asks for an entry of a compilation database, which clang does not write with its plan.
    Database,
    /// It chooses the CPU, its features or the ABI.
    Machine,
    /// It is for the link, whether clang or gcc drives that.
    Link,
    /// It is for the compilation and for the link.
    CompileAndLink,
    /// It is for the link, and only clang knows it.
    ClangLink,
    /// It is for the link, and only gcc knows it.
    GccLink,
    /// It is dropped with a warning: an ordinary object serves wherever bitcode would.
    Lto,
}

/// The first row that names a flag decides.
#[rustfmt::skip]
const ROUTES: &[(Route, &str)] = &[
    (Route::Clang,          "-undef --std --std=* --param --param=* --start-no-unused-arguments --end-no-unused-arguments"),
    (Route::NoCode,         "-E -M -MM --preprocess --dependencies --user-dependencies -fsyntax-only -emit-llvm \
                             -emit-ast --precompile --analyze -fdriver-only -### --version -dumpversion \
                             -dumpfullversion -dumpmachine -dumpspecs -print-* --print-* --help-hidden \
                             --autocomplete=* -ccc-print-* -mcpu=help -mtune=help"),
    (Route::Database,       "-MJ* -gen-cdb-fragment-path"),
    (Route::Machine,        "-march=* -mabi=* -mcpu=* -mmcu=*"),
    (Route::Lto,            "-flto -flto=*"),
    (Route::GccLink,        "-specs -specs=* --specs --specs=* --oslib=* --crt0=* --picolibc-*"),
    (Route::ClangLink,      "-fuse-ld=lld* --ld-path=* -rpath --rtlib --rtlib=* -rtlib=* --unwindlib=* -unwindlib=* \
                             -static-libsan -shared-libsan -shared-libasan -static-openmp -frtlib-add-rpath \
                             -stdlib=libc++ --stdlib=libc++"),
    (Route::Link,           "-l* -L* --library-directory* -Wl,* -Xlinker --for-linker* -T* -u* --force-link* -z -e \
                             --entry* -r -s -t -shared* --shared -static* --static -pie -no-pie -rdynamic -nostdlib \
                             --no-standard-libraries -nostdlib++ -nostartfiles -nodefaultlibs -nolibc \
                             --no-undefined -fuse-ld=*"),
    (Route::CompileAndLink, "-pthread --sysroot* -B* -fopenmp -fopenmp=libgomp -p -pg -ffast-math -fno-fast-math \
                             -funsafe-math-optimizations -Ofast -gz -gz=* -mrelax -mno-relax -m32 -m64 -DPICOLIBC_*"),
    (Route::Plan,           "-v -Xclang* -coverage -ftest-coverage -fprofile-arcs -fstack-usage -ftime-trace* \
                             -save-temps* -save-stats* -fsave-optimization-record* -foptimization-record-* \
                             -gsplit-dwarf* -fno-integrated-as -no-integrated-as -no-integrated-cpp -traditional* \
                             -fembed-bitcode* -fmodule-output* -fmodule-header* -fthin* -emit-* -rewrite-* \
                             -extract-api -verify-pch -module-file-info -dumpdir -working-directory* \
                             -fopenmp-targets=* --*"),
];

/// The flags whose value is the next word.
const SEPARATE: &str = "-o --output -x --language -target --target -mllvm -mmlir -A -B -D -F -G -I -L -T -U -b -e -l \
    -u -z -MF -MJ -MQ -MT -X* -include -include-pch -imacros -idirafter -iframework -iframeworkwithsysroot \
    -imultilib -iprefix -iquote -isysroot -isystem -isystem-after -ivfsoverlay -iwithprefix -iwithprefixbefore \
    -iwithsysroot -iapinotes-modules -cxx-isystem -stdlib++-isystem -arch -dependency-dot -dependency-file \
    -dumpdir -fdebug-compilation-dir -fmodule-implementation-of -fmodules-user-build-path -fnew-alignment \
    -ftrapv-handler -gen-cdb-fragment-path -meabi -module-dependency-dir -mthread-model -object-file-name \
    -resource-dir -rpath -serialize-diagnostics -specs -vfsoverlay -working-directory -ccc-gcc-name \
    -ccc-install-dir -darwin-target-variant -darwin-target-variant-triple -dsym-dir -hlsl-entry \
    -fexperimental-openacc-macro-override --analyzer-output --assert --config --define-macro --dyld-prefix --encoding --for-linker \
    --force-link --imacros --include --include-directory --include-directory-after --include-prefix \
    --include-with-prefix --include-with-prefix-after --include-with-prefix-before --library-directory \
    --no-system-header-prefix --param --prefix --print-file-name --print-prog-name --rtlib \
    --serialize-diagnostics --specs --std --stdlib --sysroot --system-header-prefix --undefine-macro --vfsoverlay";

pub fn route(flag: &str) -> Route {
    ROUTES.iter().find(|(_, list)| listed(list, flag)).map_or(Route::Clang, |&(route, _)| route)
}

pub fn takes_next_word(flag: &str) -> bool {
    !flag.contains('=') && flag != "-X" && listed(SEPARATE, flag)
}
