//! `dagsmith targets`: the list of targets, or what one of them declares.

use std::ffi::OsString;

use dagsmith_codegen::Compiler;
use dagsmith_desc::cc::{Action, ArgFlags, Convention, Rule};
use dagsmith_desc::{Features, Machine, Reg, Target, Ty};

use super::args::{self, Bound};
use super::console::{self, table};
use super::flags::{self, Settings};
use super::{Exit, Result, Targets};

const USAGE: &str = "Lists the targets, or prints one's CPUs, features, registers, conventions and hooks.\n\n\
    Usage: dagsmith targets [NAME] [FLAG...]\n";

pub fn run(targets: Targets, words: Vec<OsString>) -> Result {
    let mut settings = Settings::default();
    let names = args::parse(words, USAGE, &mut [&mut Bound(&[&flags::TARGET], &mut settings)])?;
    let choice = &mut settings.options.target;
    match &names[..] {
        [] if choice.march.is_none() && choice.triple.is_none() => {
            return console::print(&list(targets));
        }
        [] => {}
        [name] => choice.march = Some(name.to_string_lossy().into_owned()),
        _ => return Err(Exit::error("name one target at most")),
    }
    let machine = Compiler::new(targets, settings.options)?.machine()?;
    console::print(&describe(&machine))
}

pub fn list(targets: Targets) -> String {
    let rows = targets
        .iter()
        .map(|target| [target.name.to_owned(), target.about.to_owned(), also(target.aliases)]);
    table("Targets", rows)
}

pub fn cpus(target: &Target) -> String {
    table(
        "CPUs",
        target.cpus.iter().map(|cpu| [cpu.name.to_owned(), feature_names(target, cpu.features)]),
    )
}

pub fn features(target: &Target) -> String {
    table(
        "Features",
        target.features().map(|feature| [feature.name, feature.about].map(String::from)),
    )
}

fn describe(machine: &Machine) -> String {
    let target = machine.target();
    let abi = machine.abi();
    let mut sections = vec![
        format!("{}: {}\nData layout: {}\n", target.name, target.about, target.data_layout),
        cpus(target),
        features(target),
        abis(target),
        registers(machine),
    ];
    for (user, convention) in [("C", abi.c), ("fastcc", abi.fast), ("library calls", abi.library)] {
        let title = format!("Convention of {user} under {}", abi.names[0]);
        let is_c = user != "C" && std::ptr::eq(convention, abi.c);
        sections.push(match is_c {
            true => format!("{title}: as for C\n"),
            false => table(&title, convention_rows(machine, convention)),
        });
    }
    for (name, convention) in machine.numbered_conventions() {
        let title = format!("Convention {name}");
        sections.push(match std::ptr::eq(convention, abi.c) {
            true => format!("{title}: as for C\n"),
            false => table(&title, convention_rows(machine, convention)),
        });
    }
    sections.push(hooks(machine));
    sections.join("\n")
}

fn also(names: &[&str]) -> String {
    if names.is_empty() { String::new() } else { format!("(also {})", names.join(", ")) }
}

fn feature_names(target: &Target, features: Features) -> String {
    let present = target.features().filter(|feature| features.contains(feature.bit));
    present.map(|feature| format!("+{}", feature.name)).collect::<Vec<_>>().join(",")
}

fn reg_names(machine: &Machine, regs: impl IntoIterator<Item = Reg>) -> String {
    let names: Vec<&str> = regs.into_iter().map(|reg| machine.reg(reg).name).collect();
    if names.is_empty() { "none".to_owned() } else { names.join(" ") }
}

fn type_names(types: &[Ty]) -> String {
    let name = |ty: &Ty| if *ty == Ty::none { "any".to_owned() } else { ty.to_string() };
    types.iter().map(name).collect::<Vec<_>>().join(" | ")
}

fn abis(target: &Target) -> String {
    let rows = target.abis.iter().map(|abi| {
        [abi.names[0].to_owned(), feature_names(target, abi.requires.all), also(&abi.names[1..])]
    });
    table("ABIs, with the features that they need", rows)
}

fn registers(machine: &Machine) -> String {
    let classes = machine.target().classes.iter().map(|class| {
        [
            class.name.to_owned(),
            type_names(class.types),
            reg_names(machine, class.order.iter().copied()),
        ]
    });
    let reserved =
        ["reserved".to_owned(), String::new(), reg_names(machine, machine.reserved().iter())];
    table("Registers, in the order of allocation", classes.chain([reserved]))
}

fn convention_rows(machine: &Machine, convention: &Convention) -> Vec<[String; 3]> {
    let mut rows = Vec::new();
    for (name, rules) in [("argument", convention.arguments), ("result", convention.returns)] {
        rows.extend(
            rules
                .iter()
                .map(|rule| [name.to_owned(), condition(rule), action(machine, rule.action)]),
        );
    }
    let struct_value = machine.struct_value_reg().or(convention.struct_value);
    let facts = [
        (
            "struct value",
            struct_value.map_or("the first argument", |reg| machine.reg(reg).name).to_owned(),
        ),
        ("callee-saved", reg_names(machine, convention.callee_saved.iter().copied())),
        ("stack boundary", format!("{} bytes", convention.stack_align)),
        (
            "argument boundary",
            format!("{} bytes", convention.argument_align.max(machine.word().bytes())),
        ),
    ];
    rows.extend(facts.map(|(name, value)| [name.to_owned(), String::new(), value]));
    if !convention.home_area.is_empty() {
        let homes = reg_names(machine, convention.home_area.iter().copied());
        rows.push(["home area".to_owned(), String::new(), homes]);
    }
    rows
}

fn condition(rule: &Rule) -> String {
    let clause = |word: &str, flags: ArgFlags, separator: &str| {
        let names: Vec<&str> = flags.iter_names().map(|(name, _)| name).collect();
        if names.is_empty() { String::new() } else { format!(" {word} {}", names.join(separator)) }
    };
    type_names(rule.types) + &clause("if", rule.all, " & ") + &clause("unless", rule.none, " | ")
}

fn action(machine: &Machine, action: Action) -> String {
    let names = |regs: &[Reg]| reg_names(machine, regs.iter().copied());
    match action {
        Action::Regs(regs) => names(regs),
        Action::Positional(regs, shadows) => {
            format!("{}, giving up one of {}", names(regs), names(shadows))
        }
        Action::Together(regs) => format!("all parts or none in {}", names(regs)),
        Action::Boxed(ty, regs) => format!("boxed as {ty} in {}", names(regs)),
        Action::AlignPair(regs) => format!("skip to an even one of {}", names(regs)),
        Action::Exhaust(regs) => format!("give up {}", names(regs)),
        Action::Stack => "the stack".to_owned(),
        Action::StackPacked => "the stack, packed".to_owned(),
        Action::Promote(ty) => format!("promote to {ty}"),
        Action::SignExtend => "extend with the sign".to_owned(),
        Action::IndirectOver(words) => format!("by reference if over {words} words"),
        Action::AsInMemory => "in the word's first bytes".to_owned(),
        Action::CopyToStack => "copy to the stack".to_owned(),
        _ => "the target's own rule".to_owned(),
    }
}

fn hooks(machine: &Machine) -> String {
    let hooks = &machine.target().hooks;
    let frame = machine.target().frame;
    let rows = [
        ("byte_order", format!("{:?}", hooks.byte_order).to_lowercase()),
        ("word", machine.word().to_string()),
        ("pointer", machine.pointer().to_string()),
        ("memories", memories(machine)),
        ("stack_pointer", machine.reg(frame.stack_pointer).name.to_owned()),
        ("frame_pointer", machine.reg(frame.frame_pointer).name.to_owned()),
        ("function_align", (hooks.function_align)(machine).to_string()),
        (
            "data_align",
            format!("{} for 64 bytes that ask for 1", (hooks.data_align)(machine, 64, 1)),
        ),
        (
            "local_align",
            format!("{} for 64 bytes that ask for 1", (hooks.local_align)(machine, 64, 1)),
        ),
        ("strict_align", (hooks.strict_align)(machine).to_string()),
        ("max_stores_per_memcpy", hooks.max_stores_per_memcpy.to_string()),
        ("max_stores_per_memmove", hooks.max_stores_per_memmove.to_string()),
        ("max_stores_per_memset", hooks.max_stores_per_memset.to_string()),
        ("max_constant_cost", hooks.max_constant_cost.to_string()),
        ("load_latency", (hooks.load_latency)(machine).to_string()),
        ("reaches_below", hooks.reaches_below.to_string()),
        ("saving_reach", hooks.saving_reach.min(machine.target().frame.reach).to_string()),
        ("max_atomic_bits", (hooks.max_atomic_bits)(machine).to_string()),
        ("stack_guard", hooks.stack_guard.to_owned()),
        ("stack_guard_failure", hooks.stack_guard_failure.to_owned()),
        ("macros", macros(machine).join(" ")),
    ];
    table("Hooks", rows.map(|(name, value)| [name.to_owned(), value]))
}

/// The predefined macros of the CPU and the operating system, each `NAME=VALUE`.
pub fn macros(machine: &Machine) -> Vec<String> {
    let mut macros = Vec::new();
    (machine.target().hooks.cpu_macros)(machine, &mut macros);
    (machine.target().hooks.os_macros)(machine, &mut macros);
    macros
}

/// Such as `RAM at 0x800000, flash at 0x0 in units of 16 bits, address space 1 at 0x0`.
fn memories(machine: &Machine) -> String {
    let all = machine.memories();
    let whole = [all.data].into_iter().chain(all.code).map(|it| match it.unit_bits {
        8 => format!("{} at {:#x}", it.name, it.origin),
        bits => format!("{} at {:#x} in units of {bits} bits", it.name, it.origin),
    });
    let spaces =
        all.spaces.iter().map(|it| format!("address space {} at {:#x}", it.number, it.origin));
    whole.chain(spaces).collect::<Vec<_>>().join(", ")
}
