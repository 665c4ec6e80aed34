//! Writes what a module tells the linker and other tools about itself, and no program reads.

use dagsmith_desc::Machine;
use dagsmith_desc::object::FeatureProperty;
use dagsmith_ir::Module;
use object::elf::NT_GNU_PROPERTY_TYPE_0;

use crate::parser::AsmNotes;
use crate::section::{PROPERTY_NOTE, STACK_NOTE, Section};
use crate::streamer::Streamer;

/// Writes the module's notes, but for those that its assembly has `written`.
pub(super) fn write(out: &mut dyn Streamer, machine: &Machine, module: &Module, written: AsmNotes) {
    write_strings(out, Section::of_strings(".deplibs"), &module.dependent_libraries);
    write_strings(out, Section::standard(".linker-options"), &module.linker_options.concat());
    write_strings(out, Section::of_strings(".GCC.command.line"), &module.command_lines);
    for ident in &module.idents {
        out.ident(ident);
    }
    if let Some(property) = machine.target().object.feature_property
        && !written.contains(AsmNotes::FEATURES)
    {
        write_features(out, machine, module, property);
    }
    if !written.contains(AsmNotes::STACK) {
        out.section(Section::standard(STACK_NOTE));
    }
}

fn write_strings(out: &mut dyn Streamer, section: Section, strings: &[Vec<u8>]) {
    if !strings.is_empty() {
        out.section(section);
    }
    for string in strings {
        out.bytes(&[string, &b"\0"[..]].concat());
    }
}

/// Writes a note of one property, with a bit for each protection that the module's flags claim.
fn write_features(
    out: &mut dyn Streamer,
    machine: &Machine,
    module: &Module,
    property: FeatureProperty,
) {
    const OWNER: &[u8] = b"GNU\0";
    /// The property's type, the size of its value, and that value.
    const PROPERTY_SIZE: u64 = 12;
    let claimed = property
        .bits
        .iter()
        .filter(|(flag, _)| module.int_flag(flag).is_some_and(|value| value != 0));
    let bits = claimed.fold(0, |bits, (_, bit)| bits | bit);
    if bits == 0 {
        return;
    }
    let align = u64::from(machine.pointer().bytes().max(4));
    let padded_size = PROPERTY_SIZE.next_multiple_of(align);
    out.section(Section::standard(PROPERTY_NOTE));
    out.align(align);
    for word in [OWNER.len() as u64, padded_size, NT_GNU_PROPERTY_TYPE_0.into()] {
        out.number(word, 4);
    }
    out.bytes(OWNER);
    for word in [property.kind, 4, bits] {
        out.number(word.into(), 4);
    }
    out.zeros(padded_size - PROPERTY_SIZE);
}
