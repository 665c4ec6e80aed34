//! Each address space gives back what a program puts there, in every size of access.

use dagsmith_codegen::Compiler;
use dagsmith_desc::memories::Space;
use dagsmith_desc::{Machine, Op, Term};
use dagsmith_emit::FileType;

use crate::Section;
use crate::programs::{LEVELS, run_object};
use crate::subject::{Subject, Variant};

pub(crate) fn check(subject: &Subject, section: &mut Section) {
    for space in subject.target.hooks.memories.spaces {
        let name = format!("address space {}", space.number);
        let able = |variant: &&Variant| is_read(&variant.machine, space);
        let variants: Vec<_> = subject.variants.iter().filter(able).collect();
        if variants.is_empty() {
            section.leave_unchecked("as no instruction of these CPUs reads them", name);
            continue;
        }
        section.checked += 1;
        let failure = variants.into_iter().find_map(|variant| {
            let text = program(&variant.machine, space);
            Some((run(variant, &text).err()?, text))
        });
        if let Some((why, text)) = failure {
            section.fail(
                format!("{name} goes wrong"),
                format!("{why}\n\n{text}"),
                "compare the space's origin with the `load_in` and `store_in` of its instructions",
            );
        }
    }
}

fn is_read(machine: &Machine, space: &Space) -> bool {
    machine.rules().table(Op::load_in).shapes.iter().any(|shape| {
        let number = &shape.tree.operands[1];
        matches!(number.term, Term::Lit(it) if it == number.ty.wrap(space.number.into()))
    })
}

/// Its status has a bit for each size that comes back wrong.
fn program(machine: &Machine, space: &Space) -> String {
    let int = format!("i{}", machine.pointer().bits().clamp(16, 32));
    let space_of = format!("addrspace({})", space.number);
    let mut variables = String::new();
    let mut body = format!("  %status0 = add {int} 0, 0\n");
    for (index, (ty, value)) in
        [("i8", 0x5a), ("i16", 0x1e2d), ("i32", 0x7b4c_9d3e)].iter().enumerate()
    {
        let at = format!("ptr {space_of} @{ty}");
        if space.is_writable {
            variables += &format!("@{ty} = {space_of} global {ty} 0\n");
            body += &format!("  store volatile {ty} {value}, {at}\n");
        } else {
            variables += &format!("@{ty} = {space_of} constant {ty} {value}\n");
        }
        body += &format!(
            "  %{ty} = load volatile {ty}, {at}
  %wrong{index} = icmp ne {ty} %{ty}, {value}
  %bit{index} = select i1 %wrong{index}, {int} {}, {int} 0
  %status{} = or {int} %status{index}, %bit{index}\n",
            1 << index,
            index + 1
        );
    }
    format!("{variables}define {int} @main() {{\n{body}  ret {int} %status3\n}}\n")
}

fn run(variant: &Variant, text: &str) -> Result<(), String> {
    LEVELS.into_iter().try_for_each(|level| {
        let mut options = variant.options();
        options.level = level;
        options.output.file_type = FileType::Object;
        let compiled = Compiler::new(&[variant.machine.target()], options)
            .and_then(|compiler| compiler.compile(text.to_owned(), &mut ()));
        let object = compiled.map_err(|error| format!("it does not compile: {error}"))?;
        match run_object(variant, object.to_vec())?.status {
            0 => Ok(()),
            status => Err(format!("expected status 0, and got {status} at -{level:?}")),
        }
    })
}
