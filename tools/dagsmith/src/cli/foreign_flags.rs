//! The flags of llc that dagsmith has no use for. One that only tunes LLVM's internals, or permits
//! what dagsmith never does, earns a warning. One that would change the output's meaning is an
//! error, unless its value is what dagsmith does anyway.

use super::args::{Action, Group, Verdict, choose, flag};
use super::flags::Settings;

macro_rules! foreign_flags {
    ($($action:ident { $($name:literal)* })* @only { $($limited:literal [$($value:literal)*])* }) => {
        pub const FOREIGN: Group<Settings> = Group {
            title: "",
            flags: &[
                $($(flag($name, "", Action::$action),)*)*
                $(flag($limited, "", Action::Value("", |_, value| only(value, &[$(($value, ())),*]))),)*
            ],
        };
    };
}

fn only(value: &str, supported: &[(&str, ())]) -> Verdict {
    choose(value, supported).map_err(|why| format!("{why}; dagsmith supports no other"))
}

foreign_flags! {
    Ignored {
        "fast-isel" "global-isel" "optimize-regalloc" "enable-misched" "enable-post-misched"
        "post-RA-scheduler" "enable-ipra" "enable-machine-outliner" "enable-shrink-wrap"
        "enable-global-merge" "enable-tail-merge" "enable-new-pm" "combiner-global-alias-analysis"
        "disable-block-placement" "disable-branch-fold" "disable-cgp" "disable-constant-hoisting"
        "disable-copyprop" "disable-early-taildup" "disable-lsr" "disable-machine-cse"
        "disable-machine-dce" "disable-machine-licm" "disable-machine-sink" "disable-peephole"
        "disable-post-ra" "disable-postra-machine-licm" "disable-simplify-libcalls" "disable-ssc"
        "disable-tail-duplicate" "disable-verify" "verify-each" "verify-regalloc"
        "verify-coalescing" "verify-dom-info" "verify-loop-info" "simplify-mir" "compile-twice"
        "split-machine-functions" "mc-relax-all" "addrsig" "asm-show-inst"
        "preserve-as-comments" "dwarf-directory" "strict-dwarf" "emit-call-site-info"
        "debug-entry-values" "experimental-debug-variable-locations" "time-trace" "color"
        "discard-value-names" "opaque-pointers" "riscv-add-build-attributes" "riscv-use-aa"
        "enable-unsafe-fp-math" "enable-no-infs-fp-math" "enable-no-nans-fp-math"
        "enable-no-signed-zeros-fp-math" "enable-no-trapping-fp-math" "enable-approx-func-fp-math"
    }
    IgnoredValue {
        "regalloc" "pre-RA-sched" "misched" "global-isel-abort" "fast-isel-abort" "debug-pass"
        "tail-dup-size" "tail-dup-placement-threshold" "min-jump-table-entries"
        "max-jump-table-size" "jump-table-density" "align-loops" "align-all-blocks"
        "align-all-nofallthru-blocks" "fp-contract" "mtune" "debugger-tune" "dwarf-version"
        "binutils-version" "time-trace-file" "time-trace-granularity"
    }
    Unsupported {
        "emulated-tls" "stackrealign" "dwarf64"
        "basic-block-address-map" "call-graph-section" "crel" "gsframe"
        "fdpic" "separate-named-sections" "force-dwarf-frame-section"
        "trap-func" "fatal-warnings" "split-dwarf-file" "split-dwarf-output" "load"
        "load-pass-plugin" "passes" "pass-remarks-output" "align-all-functions"
    }
    @only {
        "x"                    ["ir" "mir"]
        // In the targets' ABIs, as in llc's, only -target-abi says where floats are passed.
        "float-abi"            ["default" "soft" "hard"]
        "thread-model"         ["posix"]
        "exception-model"      ["default" "dwarf"]
        "denormal-fp-math"     ["ieee"]
        "denormal-fp-math-f32" ["ieee"]
        "basic-block-sections" ["none"]
        "meabi"                ["default"]
        "output-asm-variant"   ["0"]
    }
}
