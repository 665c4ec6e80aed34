//! C for a CPU that clang does not know.
//!
//! Such a target names another CPU whose types have the same sizes. Nothing else of that CPU may
//! show, but clang builds a good deal of an ABI into the IR: for MIPS it cuts structs into words and
//! expands `va_arg` by the rules of o32. So clang is run for a *neutral* CPU with the same types: one
//! for which it passes every struct `byval`, returns it through `sret`, and leaves `va_arg` to the back
//! end. The target's own tables then decide all three. The neutral CPU's macros are undefined.
//!
//! Two things are left, and macros over clang's builtins mend both. clang takes a variadic struct to be
//! passed by address, even where the tables copy it to the stack. And it takes a `va_list` to be one
//! pointer, even where the tables make it a record.

use std::process::Command;

use dagsmith_desc::cc::{Arg, ArgFlags, CCState, Passing, Spot, VaField, VaList};
use dagsmith_desc::{Machine, Target};
use dagsmith_ir::Module;

use super::front::architecture;
use super::pattern::listed;
use super::tools::{Clang, Runner};
use crate::cli::{Result, answers_to};

/// A CPU for which clang applies no calling convention.
struct Neutral {
    triple: &'static str,
    flags: &'static [&'static str],
    /// The flags under which atomic operations reach the back end, and are not library calls.
    atomic_flags: &'static [&'static str],
    /// The macros that are its own.
    macros: &'static str,
    /// The type of its `va_list`.
    va_list: &'static str,
    /// A C condition on the type `$T`: clang passes it `byval`, though it is no struct or union.
    also_byval: &'static str,
    /// A C condition on `$T`: clang passes it in a way that `va_arg` cannot follow.
    unreadable: &'static str,
}

const SPARCEL: Neutral = Neutral {
    triple: "sparcel",
    flags: &[],
    atomic_flags: &["-Xclang", "-target-cpu", "-Xclang", "v9"],
    macros: "sparc __sparc __sparc__ __sparcv8 __sparcv8__ __sparcv9 __sparcv9__ __sparc_v9__ __LONG_DOUBLE_128__",
    va_list: "void *",
    also_byval: "$COMPLEX || $BIT_INT && sizeof($T) > 8",
    unreadable: "0",
};

const SPARC: Neutral = Neutral {
    triple: "sparc",
    also_byval: "$COMPLEX || $BIT_INT && sizeof($T) > 8 \
        || __clang_major__ >= 22 && _Generic(*($T *)0, long double: 1, default: 0)",
    ..SPARCEL
};

const MSP430: Neutral = Neutral {
    triple: "msp430",
    atomic_flags: &[],
    macros: "MSP430 __MSP430__",
    va_list: "char *",
    also_byval: "$BIT_INT && sizeof($T) > 8",
    ..SPARCEL
};

const VE: Neutral = Neutral {
    triple: "ve",
    flags: &["-fdwarf-exceptions"],
    atomic_flags: &[],
    macros: "__ve __ve__ __NEC__ linux __linux __linux__ __gnu_linux__ unix __unix __unix__",
    va_list: "void *",
    also_byval: "$BIT_INT && sizeof($T) > 16",
    unreadable: "$COMPLEX",
};

/// Architectures that a target may name, with the neutral CPU that replaces them.
struct Family {
    architectures: &'static str,
    /// A target whose objects have this `e_machine` is one of the family, and wants its ABI.
    elf_machine: u16,
    neutral: &'static Neutral,
    /// What gives the neutral CPU the family's types.
    flags: &'static [&'static str],
}

const DOUBLE: &[&str] = &["-Xclang", "-mlong-double-64"];
const DOUBLE_UNSIGNED: &[&str] = &["-Xclang", "-mlong-double-64", "-funsigned-char"];
const QUAD_UNSIGNED: &[&str] = &["-Xclang", "-mlong-double-128", "-funsigned-char"];

#[rustfmt::skip]
const FAMILIES: &[Family] = &[
    Family { architectures: "msp430",             elf_machine: 105, neutral: &MSP430,  flags: &[] },
    Family { architectures: "mipsel",             elf_machine: 8,   neutral: &SPARCEL, flags: DOUBLE },
    Family { architectures: "mips",               elf_machine: 8,   neutral: &SPARC,   flags: DOUBLE },
    Family { architectures: "sparcel",            elf_machine: 2,   neutral: &SPARCEL, flags: &[] },
    Family { architectures: "sparc",              elf_machine: 2,   neutral: &SPARC,   flags: &[] },
    Family { architectures: "riscv32",            elf_machine: 243, neutral: &SPARCEL, flags: QUAD_UNSIGNED },
    Family { architectures: "armeb* thumbeb*",    elf_machine: 40,  neutral: &SPARC,   flags: DOUBLE_UNSIGNED },
    Family { architectures: "arm armv* thumb*",   elf_machine: 40,  neutral: &SPARCEL, flags: DOUBLE_UNSIGNED },
    Family { architectures: "powerpc ppc",        elf_machine: 20,  neutral: &SPARC,   flags: DOUBLE_UNSIGNED },
    Family { architectures: "riscv64",            elf_machine: 243, neutral: &VE,      flags: &["-funsigned-char"] },
    Family { architectures: "aarch64 arm64",      elf_machine: 183, neutral: &VE,      flags: &["-funsigned-char"] },
    Family { architectures: "mips64el",           elf_machine: 8,   neutral: &VE,      flags: &[] },
    Family { architectures: "x86_64",             elf_machine: 62,  neutral: &VE,      flags: &[] },
];

/// The front end of a target that clang does not know.
pub struct StandIn {
    target: &'static Target,
    /// With none, clang is run for the CPU that the target names.
    family: Option<&'static Family>,
}

impl StandIn {
    /// Nothing, if the target is the very architecture that it names to clang.
    pub fn of(target: &'static Target) -> Option<StandIn> {
        let named = architecture(target.front_end.clang_triple);
        let family = FAMILIES.iter().find(|family| listed(family.architectures, named));
        let is_native = answers_to(target, named)
            || family.is_some_and(|family| family.elf_machine == target.object.machine);
        (!is_native).then_some(StandIn { target, family })
    }

    /// The triple that clang is given.
    pub fn triple(&self) -> &'static str {
        self.family.map_or(self.target.front_end.clang_triple, |family| family.neutral.triple)
    }

    /// Gives a module from clang the triple that the back end expects of this target's stand-in.
    pub fn adopt(&self, module: &mut Module) {
        if architecture(&module.triple) == architecture(self.triple()) {
            module.triple = self.target.front_end.clang_triple.to_owned();
        }
    }

    /// The flags that make clang compile for `machine`. `own` are those that the target asks for.
    pub fn flags(
        &self,
        clang: &Clang,
        machine: &Machine,
        mut own: Vec<String>,
    ) -> Result<Vec<String>> {
        let mut flags = vec!["-fintegrated-as".to_owned()];
        let Some(family) = self.family else {
            flags.extend(self.named_macros(clang)?.iter().map(|name| format!("-U{name}")));
            return Ok([flags, own].concat());
        };
        let neutral = family.neutral;
        let has_atomics = (self.target.hooks.max_atomic_bits)(machine) > 0;
        let atomic_flags = if has_atomics { neutral.atomic_flags } else { &[] };
        flags.extend(
            [neutral.flags, family.flags, atomic_flags].concat().into_iter().map(String::from),
        );
        flags.extend(neutral.macros.split(' ').map(|name| format!("-U{name}")));
        flags.extend(variadic_macros(neutral, machine));
        // A flag that chooses among the named CPU's features and ABIs means nothing to another CPU.
        own.retain(|flag| flag == "-mllvm" || !flag.starts_with("-m"));
        Ok([flags, own].concat())
    }

    /// The macros that have the named CPU in their names.
    fn named_macros(&self, clang: &Clang) -> Result<Vec<String>> {
        let mut command = Command::new(&clang.path);
        command.arg(format!("--target={}", self.triple())).args(["-w", "-E", "-dM", "-xc", "-"]);
        let definitions = Runner::QUIET.capture(&mut command, Some(b""))?;
        let stem = ["el", "eb", "le", "64", "32"]
            .iter()
            .fold(architecture(self.triple()), |name, end| name.trim_end_matches(end));
        let definitions = String::from_utf8_lossy(&definitions);
        let names = definitions.lines().filter_map(|line| line.split([' ', '(']).nth(1));
        let is_named = |name: &&str| name.trim_start_matches('_').to_lowercase().starts_with(stem);
        Ok(names.filter(is_named).map(String::from).collect())
    }
}

/// Where the tables put a variadic struct.
const COPIED_STRUCT: &str = "*($T *)__extension__({ \
    void **__next = (void **)((char *)$ADDRESS + $OFFSET); \
    __UINTPTR_TYPE__ __align = _Alignof($T) > $BOUNDARY ? _Alignof($T) : $BOUNDARY; \
    __UINTPTR_TYPE__ __at = ((__UINTPTR_TYPE__)*__next + __align - 1) & -__align; \
    *__next = (void *)(__at + (sizeof($T) + $WORD - 1) / $WORD * $WORD); \
    (void *)__at; })";

/// The `-D` flags under which `<stdarg.h>` follows the target's tables. A macro is not expanded in its
/// own body, so each can fall back on the builtin that it hides.
fn variadic_macros(neutral: &Neutral, machine: &Machine) -> Vec<String> {
    let layout = ListLayout::of(machine);
    let mut read = "__builtin_va_arg($LIST, __VA_ARGS__)".to_owned();
    if let Some(boundary) = copy_boundary(machine) {
        let fetch = COPIED_STRUCT.replace("$BOUNDARY", &boundary.to_string());
        let is_byval = format!("$CLASS == 12 || $CLASS == 13 || {}", neutral.also_byval);
        read = format!("__builtin_choose_expr({is_byval}, {fetch}, {read})");
    }
    let refusal = "_Static_assert(!($UNREADABLE), \"dagsmith cannot read this type with va_arg\")";
    let mut macros =
        vec![format!("__builtin_va_arg(__list,...)=__extension__({{ {refusal}; {read}; }})")];
    // A record is an array, as on x86-64, so its name is its address.
    let address = if layout.is_record { "(__list)" } else { "&(__list)" };
    if layout.is_record {
        let pointers = layout.bytes.div_ceil(machine.pointer().bytes());
        macros.extend([
            format!("__builtin_va_list=__typeof__(void *[{pointers}])"),
            "__builtin_va_start(__list,...)=__builtin_va_start($LIST, __VA_ARGS__)".into(),
            "__builtin_c23_va_start(__list,...)=__builtin_c23_va_start($LIST)".into(),
            "__builtin_va_end(__list)=__builtin_va_end($LIST)".into(),
            "__builtin_va_copy(__list,__from)=__builtin_va_copy($LIST, *($POINTER *)(__from))"
                .into(),
        ]);
    }
    let words = [
        ("$UNREADABLE", neutral.unreadable),
        ("$COMPLEX", "$CLASS == 9"),
        ("$BIT_INT", "$CLASS == 18"),
        ("$CLASS", "__builtin_classify_type(*($T *)0)"),
        ("$T", "__typeof__(__VA_ARGS__)"),
        ("$LIST", if layout.is_record { "*($POINTER *)(__list)" } else { "__list" }),
        ("$POINTER", neutral.va_list),
        ("$ADDRESS", address),
        ("$OFFSET", &layout.stack_offset.to_string()),
        ("$WORD", &machine.word().bytes().to_string()),
    ];
    let fill =
        |text: String| words.iter().fold(text, |text, (name, value)| text.replace(name, value));
    macros.into_iter().map(|text| format!("-D{}", fill(text))).collect()
}

/// What the macros need to know of a `va_list`.
struct ListLayout {
    is_record: bool,
    bytes: u32,
    /// Where it keeps the address of the next argument on the stack.
    stack_offset: u32,
}

impl ListLayout {
    fn of(machine: &Machine) -> ListLayout {
        let VaList::Record { fields, .. } = machine.abi().c.va_list else {
            return ListLayout {
                is_record: false,
                bytes: machine.pointer().bytes(),
                stack_offset: 0,
            };
        };
        let mut layout = ListLayout { is_record: true, bytes: 0, stack_offset: 0 };
        for field in fields {
            let is_offset = matches!(field, VaField::OffsetInArea(_) | VaField::OffsetFromEnd(_));
            let bytes = if is_offset { 4 } else { machine.pointer().bytes() };
            let offset = layout.bytes.next_multiple_of(bytes);
            if *field == VaField::Stack {
                layout.stack_offset = offset;
            }
            layout.bytes = offset + bytes;
        }
        layout
    }
}

/// The least alignment of a variadic struct on the stack, or nothing if the tables pass its address.
fn copy_boundary(machine: &Machine) -> Option<u32> {
    let mut byte = Arg::new(machine.pointer(), ArgFlags::BYVAL | ArgFlags::VARIADIC);
    byte.align = 1;
    byte.size = 1;
    let mut state = CCState::new(machine, machine.abi().c);
    state.analyze_arguments(&[byte, byte]).ok()?;
    let [first, second] = state.locations() else { return None };
    match (first.passing, first.spot, second.spot) {
        (Passing::Memory, Spot::Stack(first), Spot::Stack(second)) => Some(second.abs_diff(first)),
        _ => None,
    }
}
