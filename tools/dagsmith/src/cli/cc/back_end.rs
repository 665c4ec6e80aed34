//! What clang's flags ask of the code generator and of its assembler.
//!
//! Most flags leave their mark in the IR. Some do not: clang hands those straight to LLVM's back
//! end, so they would be lost on the way to this one. They are read here from the `clang -cc1`
//! command that made the IR. In that command clang's driver has resolved the aliases, the `-fno-`
//! forms, `-Wa,`, `-Xclang`, its configuration files and the target's defaults, so each request has
//! one spelling. A flag that no row names acts before the IR is written.

use std::ffi::OsString;
use std::path::PathBuf;

use clap_lex::OsStrExt;
use dagsmith_codegen::Options;
use dagsmith_ir::{Error, Module};

use super::job::Job;
use super::pattern::listed;
use crate::cli::args::{self, Bound};
use crate::cli::flags::{self, Settings};
use crate::cli::{Exit, Result, assemble};

/// What becomes of a flag.
#[derive(Clone, Copy)]
enum Class {
    /// It has acted by the time the IR is written.
    FrontEnd,
    /// It means this flag of `dagsmith FILE`. After a final `=` comes the flag's own value.
    BackEnd(&'static str),
    /// It says which warnings are given, and which are errors.
    Diagnostic,
    /// The output does all that was asked without it. A comment above the row says why.
    Harmless,
    /// An error, which names the flag as a user writes it.
    Refused(&'static str),
    /// An error, but only for a module that has a thread-local variable.
    RefusedWithTls(&'static str),
}

use Class::*;

/// A flag whose value is the next word is written here as `flag=value`, and an option that clang
/// passes to LLVM as `-mllvm=option`. The first row that names a flag decides.
#[rustfmt::skip]
const CLASSES: &[(&str, Class)] = &[
    ("-O0",                          BackEnd("-O0")),
    ("-O -O1 -Og",                   BackEnd("-O1")),
    ("-O2",                          BackEnd("-O2")),
    ("-Os",                          BackEnd("-Os")),
    ("-Oz",                          BackEnd("-Oz")),
    ("-O*",                          BackEnd("-O3")),
    ("-mrelocation-model=*",         BackEnd("-relocation-model=")),
    ("-ffunction-sections",          BackEnd("-function-sections")),
    ("-fdata-sections",              BackEnd("-data-sections")),
    ("-fno-verbose-asm",             BackEnd("-asm-verbose=false")),
    ("-no-integrated-as -fno-integrated-as", BackEnd("-no-integrated-as")),
    ("-fno-zero-initialized-in-bss", BackEnd("-nozero-initialized-in-bss")),
    ("-fno-use-init-array",          BackEnd("-use-ctors")),
    ("-fstack-size-section",         BackEnd("-stack-size-section")),
    ("-enable-tlsdesc",              BackEnd("-enable-tlsdesc")),
    ("-mno-global-merge -mllvm=-aarch64-enable-global-merge=false", BackEnd("-disable-pass=global-merge")),
    ("-w -W*",                       Diagnostic),

    // These choose what dagsmith does anyway.
    ("-fbasic-block-sections=none -compress-debug-sections=none --compress-debug-sections=none -exception-model=dwarf \
      -mnoexecstack -inline-asm=att -mllvm=-x86-asm-syntax=att --output-asm-variant=0 -mllvm=-enable-machine-outliner=never \
      -mllvm=-aarch64-enable-global-merge=true -mllvm=-riscv-add-build-attributes -fembed-bitcode=off", Harmless),
    // Without a table of significant addresses, the linker takes every address to be significant.
    ("-faddrsig", Harmless),
    // These tune speed or size, and no program or tool can depend on them.
    ("-falign-loops=* -mrelax-all -mglobal-merge -fsplit-machine-functions -fpartition-static-data-sections \
      -mllvm=-enable-machine-outliner* -mllvm=-x86-branches-within-32B-boundaries -mllvm=-x86-align-branch* \
      -mllvm=-x86-pad-max-prefix-size=* -mllvm=-global-isel* -mllvm=-split-machine-functions \
      -mllvm=-partition-static-data-sections -mllvm=-enable-linkonceodr-outlining -mllvm=-machine-sink-split=* \
      -mllvm=-enable-ext-tsp-block-placement*", Harmless),
    // These permit what dagsmith never does: lowering atomics to plain accesses, newer directives, or shorter
    // sequences for floats and for thread-local offsets.
    ("-mthread-model=* -fbinutils-version=* -mlimit-float-precision=* -mtls-size=12 -mtls-size=24 \
      -mllvm=-treat-scalable-fixed-error-as-warning", Harmless),
    // The assembler has errors only, and its comments and temporary labels are for readers alone.
    ("-massembler-fatal-warnings -massembler-no-warn -fno-preserve-as-comments -msave-temp-labels", Harmless),
    // These index debug entries or choose their form, and debuggers read the form that is written.
    ("-debugger-tuning=* -gstrict-dwarf -gcall-site-info -mllvm=-generate-type-units -mllvm=-generate-arange-section \
      -mllvm=-dwarf-inlined-strings=* -mllvm=-dwarf-linkage-names=*", Harmless),
    // These shape what only a refused flag asks for.
    ("-funique-basic-block-section-names -fno-xray-function-index -fsplit-dwarf-inlining", Harmless),

    ("-femulated-tls",                     RefusedWithTls("-femulated-tls")),
    ("-mtls-size=*",                       RefusedWithTls("-mtls-size above 24")),
    ("-split-dwarf-file=* -split-dwarf-output=*", Refused("-gsplit-dwarf")),
    ("-compress-debug-sections* --compress-debug-sections*", Refused("-gz")),
    ("-gdwarf64",                          Refused("-gdwarf64")),
    ("-gcodeview",                         Refused("-gcodeview")),
    ("-fforce-dwarf-frame",                Refused("-fforce-dwarf-frame")),
    ("-fbasic-block-sections=*",           Refused("-fbasic-block-sections")),
    ("-fbasic-block-address-map",          Refused("-fbasic-block-address-map")),
    ("-fexperimental-call-graph-section",  Refused("-fexperimental-call-graph-section")),
    ("-fno-unique-section-names",          Refused("-fno-unique-section-names")),
    ("-fseparate-named-sections",          Refused("-fseparate-named-sections")),
    ("-exception-model=*",                 Refused("exceptions other than DWARF's")),
    ("-fms-hotpatch",                      Refused("-fms-hotpatch")),
    ("-working-directory*",                Refused("-working-directory")),
    ("-fjmc",                              Refused("-fjmc")),
    ("-flto -flto=* -fthinlto-index=*",    Refused("link-time optimisation")),
    ("-inline-asm=* -mllvm=-x86-asm-syntax=* --output-asm-variant=*", Refused("-masm=intel")),
    ("-msse2avx",                          Refused("-msse2avx")),
    ("--crel",                             Refused("-Wa,--crel")),
    ("--gsframe",                          Refused("-Wa,--gsframe")),
    ("-mmapsyms=implicit",                 Refused("-Wa,-mmapsyms=implicit")),
    ("-mrelax-relocations=no",             Refused("-Wa,-mrelax-relocations=no")),

    // Options of LLVM's optimiser and of its instrumentation.
    ("-mllvm=-asan-* -mllvm=-hwasan-* -mllvm=-msan-* -mllvm=-tsan-* -mllvm=-dfsan-* -mllvm=-tysan-* -mllvm=-memprof-* \
      -mllvm=-sanitizer-coverage-* -mllvm=-ubsan-* -mllvm=-pgo-* -mllvm=-instrprof-* -mllvm=-profile-* \
      -mllvm=-sample-profile-* -mllvm=-debug-info-correlate -mllvm=-enable-name-compression* \
      -mllvm=-runtime-counter-relocation* -mllvm=-enable-single-byte-coverage* -mllvm=-system-headers-coverage* \
      -mllvm=-instrument-cold-function-only* -mllvm=-inline-* -mllvm=-inlinehint-* -mllvm=-unroll-* -mllvm=-vectorize-* \
      -mllvm=-force-vector-* -mllvm=-slp-* -mllvm=-scalable-vectorization=* -mllvm=-disable-loop-idiom-* \
      -mllvm=-enable-matrix -mllvm=-matrix-* -mllvm=-opaque-pointers* -mllvm=-opt-bisect-limit=*", FrontEnd),
    ("-mllvm=*",                           Refused("this option of LLVM's")),
];

/// The flags of `clang -cc1` whose value is the next word, where a row or the code below wants the
/// value, or where it may look like a flag.
const SEPARATE: &str = "-mllvm -mrelocation-model -mthread-model -mlimit-float-precision -exception-model \
    -split-dwarf-file -split-dwarf-output -stack-usage-file -target-feature -main-file-name -dumpdir -o -x -D -U -I \
    -MT -include -dependency-file -dwarf-debug-flags -record-command-line -serialize-diagnostic-file";

fn class(flag: &str) -> Class {
    CLASSES.iter().find(|(list, _)| listed(list, flag)).map_or(FrontEnd, |&(_, class)| class)
}

/// Whether `-mllvm option` is for clang's optimiser rather than for the back end.
pub fn is_for_optimiser(option: &str) -> bool {
    let option = option.trim_start_matches('-');
    matches!(class(&format!("-mllvm=-{option}")), FrontEnd)
}

/// What one command of clang's asks of the back end.
#[derive(Default)]
pub struct Demands {
    /// Flags of `dagsmith FILE`.
    flags: Vec<OsString>,
    /// The features of the whole file, for what has no attributes to carry them.
    pub features: Vec<String>,
    /// Where `.include` and `.incbin` look.
    include_folders: Vec<PathBuf>,
    /// A flag that cannot be honoured if the module has a thread-local variable.
    tls_flag: Option<&'static str>,
    /// `-w` and the `-W` flags, in order.
    pub warning_flags: Vec<String>,
    /// Where `-fstack-usage` writes.
    pub stack_usage_file: Option<PathBuf>,
}

impl Demands {
    pub fn of(job: &Job) -> Result<Demands> {
        let mut demands = Demands { flags: vec!["-O0".into()], ..Demands::default() };
        let mut words = job.arguments.iter();
        while let Some(word) = words.next() {
            let mut flag = word.to_string_lossy().into_owned();
            let value = if listed(SEPARATE, &flag) { words.next() } else { None };
            match (flag.as_str(), value) {
                ("-I", Some(folder)) => demands.include_folders.push(folder.into()),
                ("-stack-usage-file", Some(path)) => demands.stack_usage_file = Some(path.into()),
                ("-mllvm", Some(option)) => demands.add(&format!(
                    "-mllvm=-{}",
                    option.to_string_lossy().trim_start_matches('-')
                ))?,
                ("-target-feature", Some(feature)) => {
                    demands.features.push(feature.to_string_lossy().into_owned())
                }
                (_, Some(value)) => {
                    flag.extend(["=", &value.to_string_lossy()]);
                    demands.add(&flag)?;
                }
                (_, None) => match word.strip_prefix("-I") {
                    Some(folder) => demands.include_folders.push(folder.into()),
                    None => demands.add(&flag)?,
                },
            }
        }
        Ok(demands)
    }

    fn add(&mut self, flag: &str) -> Result {
        match class(flag) {
            FrontEnd | Harmless => {}
            BackEnd(own) => {
                let value = flag.split_once('=').filter(|_| own.ends_with('='));
                self.flags.push(format!("{own}{}", value.map_or("", |(_, value)| value)).into());
            }
            Diagnostic => self.warning_flags.push(flag.to_owned()),
            RefusedWithTls(name) => self.tls_flag = Some(name),
            Refused(name) => {
                let error = Error::new(format!("dagsmith does not support {name}"));
                return Err(error
                    .with_note(format!("clang asks its back end for `{flag}`"))
                    .into());
            }
        }
        Ok(())
    }

    /// `options` with the demands, and then with `overrides`, which are flags of `dagsmith FILE`.
    pub fn apply(&self, options: Options, overrides: &[OsString]) -> Result<Options> {
        let mut options = with_flags(options, [&self.flags, overrides].concat())?;
        options.output.includes = assemble::includes(self.include_folders.clone());
        options.reports.stack_usage = self.stack_usage_file.is_some();
        Ok(options)
    }

    /// Refuses what cannot be done for this module.
    pub fn check(&self, module: &Module) -> Result {
        let Some(flag) = self.tls_flag else { return Ok(()) };
        match module.globals().find(|(_, global)| global.thread_local.is_some()) {
            None => Ok(()),
            Some((_, global)) => Err(Exit::error(format!(
                "dagsmith does not support {flag}, and `{}` is thread-local",
                String::from_utf8_lossy(global.name())
            ))),
        }
    }
}

/// The flags of `dagsmith FILE` for what clang would have recorded in a module of its own making.
/// clang's default ABI does not beat the module's: only one that the user chose does.
pub fn module_flags(job: &Job, is_abi_chosen: bool) -> Vec<OsString> {
    let model = job.arguments.iter().rev().find_map(|word| word.strip_prefix("-mcmodel="));
    let choices = [
        ("-target-abi", job.value("-target-abi").filter(|_| is_abi_chosen)),
        ("-code-model", model),
    ];
    let flags = choices.into_iter().filter_map(|(flag, value)| Some([flag.into(), value?.into()]));
    flags.flatten().collect()
}

/// `options`, changed by flags of `dagsmith FILE`.
pub fn with_flags(options: Options, words: Vec<OsString>) -> Result<Options> {
    let mut settings = Settings { options, ..Settings::default() };
    let tables: &mut [&mut dyn args::Table] = &mut [&mut Bound(flags::ALL, &mut settings)];
    if let Some(word) = args::parse(words, "Flags for -mllvm.\n", tables)?.first() {
        return Err(Exit::error(format!("-mllvm takes a flag, not `{}`", word.display())));
    }
    Ok(settings.options)
}
