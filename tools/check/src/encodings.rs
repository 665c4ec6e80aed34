//! Instructions survive the trip to bytes and to text and back, and no two that
//! differ in what they do share an encoding.

use dagsmith_desc::{Inst, InstWord, Kind, Machine, McInst, Operand, Place, Style};

use crate::patterns::agree;
use crate::rng::Rng;
use crate::subject::{Subject, Variant};
use crate::{Progress, Section};

const SAMPLES: usize = 64;
/// How many words are tried in search of one that two instructions both accept.
const COLLISION_TRIES: usize = 512;

pub(crate) fn check(subject: &Subject, section: &mut Section, progress: &mut dyn Progress) {
    let possible = |inst: &&Inst| inst.form.format.is_some() && subject.can_meet(inst.requires);
    let insts: Vec<&Inst> = subject.target.instructions().filter(possible).collect();
    let mut rng = Rng::new(subject.settings.seed);
    progress.begin(section.title, insts.len());
    for inst in insts {
        let mut known = subject.variants.iter().rev().map(|variant| &variant.machine);
        let own;
        let mut machine = known.find(|machine| machine.has_inst(inst));
        if machine.is_none() {
            own = Variant::with(subject.target, &subject.settings.machine, inst.requires.all);
            machine = own
                .as_ref()
                .map(|variant| &variant.machine)
                .filter(|machine| machine.has_inst(inst));
        }
        match machine {
            // One with an operand that has no bits is another's encoding with a relocation on it.
            Some(machine) if is_self_contained(inst) => {
                section.checked += 1;
                // What a codec writes is known only from samples, which must decode as themselves.
                if inst.codec().is_none() {
                    check_collisions(machine, inst, &mut rng, section);
                }
                check_round_trips(machine, inst, &mut rng, section);
                if !inst.is_simulated() && inst.means.is_empty() {
                    section
                        .leave_unchecked("as they are opaque and cannot be simulated", inst.name);
                }
            }
            _ => {}
        }
        progress.step();
    }
}

fn is_self_contained(inst: &Inst) -> bool {
    inst.form.format.is_some()
        && inst.form.operands.iter().all(|operand| !matches!(operand.place, Place::Free))
}

/// Whether `special` says what some cases of an opaque instruction do. The decoder prefers it.
fn explains(special: &Inst, general: &Inst) -> bool {
    let more = special.fixed.mask;
    let fewer = general.fixed.mask;
    !general.is_simulated()
        && general.means.is_empty()
        && special.size() == general.size()
        && more != fewer
        && more & fewer == fewer
}

fn check_collisions(machine: &Machine, inst: &'static Inst, rng: &mut Rng, section: &mut Section) {
    let order = machine.target().hooks.byte_order;
    let stored = |inst: &Inst, bits| {
        let word = inst.form.format.map(|format| InstWord { bits, format });
        word.map_or(0, |word| u128::from_le_bytes(word.padded_bytes(order)))
    };
    let mask = stored(inst, inst.fixed.mask);
    let value = stored(inst, inst.fixed.value);
    for other in machine
        .instructions()
        .take_while(|&other| other != inst)
        .filter(|other| is_self_contained(other) && other.codec().is_none())
    {
        let other_mask = stored(other, other.fixed.mask);
        let other_value = stored(other, other.fixed.value);
        if (value ^ other_value) & mask & other_mask != 0
            || explains(inst, other)
            || explains(other, inst)
        {
            continue;
        }
        let seed = rng.next();
        let free = (stored(inst, !inst.fixed.mask) | stored(other, !other.fixed.mask))
            & !(mask | other_mask);
        let mut noise = || u128::from(rng.next()) << 64 | u128::from(rng.next());
        let words =
            (0..COLLISION_TRIES).map(|_| (noise() & free | value | other_value).to_le_bytes());
        let read = |inst: &'static Inst, bytes: &[u8]| Some(machine.read_as(inst, bytes)?.0);
        let shared =
            words.filter_map(|bytes| Some((bytes, read(other, &bytes)?, read(inst, &bytes)?)));
        if let Some((bytes, first, second)) =
            shared.take(SAMPLES).find(|(_, first, second)| !agree(machine, first, second, seed))
        {
            section.fail(
                format!("{} ({}) and {} ({}) share an encoding", other.name, other.source, inst.name, inst.source),
                format!("{} is both `{}` and `{}`", hex(&bytes[..inst.size().max(other.size())]), text(machine, &first, false), text(machine, &second, false)),
                "give one of them another value in a fixed field, or make the special case an alias",
            );
        }
    }
}

fn check_round_trips(machine: &Machine, inst: &'static Inst, rng: &mut Rng, section: &mut Section) {
    let row = format!("{} ({})", inst.name, inst.source);
    let samples: Vec<McInst> = (0..SAMPLES).filter_map(|_| sample(machine, inst, rng)).collect();
    if samples.is_empty() {
        section.fail(
            format!("{row} has an operand with no value"),
            "",
            "look at the kind of its immediate",
        );
    }
    for sample in samples {
        let Some(bytes) = bytes(machine, &sample) else {
            let evidence = format!("`{}` has no bits", text(machine, &sample, false));
            return section.fail(
                format!("{row} cannot encode what it decodes"),
                evidence,
                "make the two functions of its immediate agree",
            );
        };
        let decoded = if inst.codec().is_some() {
            machine.decode(&bytes)
        } else {
            machine.read_as(inst, &bytes)
        };
        let decoded = decoded.filter(|&(_, len)| len == bytes.len()).map(|(decoded, _)| decoded);
        if decoded.as_ref() != Some(&sample) {
            let back = decoded.map_or("nothing".into(), |decoded| {
                format!("`{}`", text(machine, &decoded, false))
            });
            return section.fail(
                format!("{row} does not decode to what was encoded"),
                format!("`{}` is {}, which decodes to {back}", text(machine, &sample, false), hex(&bytes)),
                "give each register of the class a number of its own that fits the field, and each immediate bits of its own",
            );
        }
        for aliases in [false, true] {
            let line = text(machine, &sample, aliases);
            let parsed = machine.parse(&line, &mut |word| {
                word.parse().map(Operand::Imm).map_err(|_| format!("`{word}` is no number"))
            });
            let back = match parsed {
                Ok(parsed) if is_same(machine, &parsed, &sample) => continue,
                Ok(parsed) if is_twin_in_page_zero(machine, parsed.inst, inst) => continue,
                Ok(parsed) => format!(
                    "reads back as {}: `{}`",
                    parsed.inst.name,
                    text(machine, &parsed, false)
                ),
                Err(error) => format!("does not read back: {error}"),
            };
            let advice = "give it a mnemonic or a syntax that no other instruction or alias has";
            return section.fail(
                format!("{row} does not read back from its text"),
                format!("`{line}` {back}"),
                advice,
            );
        }
    }
}

/// On an accumulator machine, one syntax may stand for page zero if the address fits, and for all of
/// memory if not.
fn is_twin_in_page_zero(machine: &Machine, parsed: &Inst, original: &Inst) -> bool {
    machine.target().hooks.accumulator.is_some()
        && parsed.size() != original.size()
        && (parsed.mnemonic, parsed.form.syntax) == (original.mnemonic, original.form.syntax)
}

/// A short form may be printed as what it stands for.
fn is_same(machine: &Machine, parsed: &McInst, original: &McInst) -> bool {
    bytes(machine, &parsed.clone().lengthened()) == bytes(machine, &original.clone().lengthened())
}

fn sample(machine: &Machine, inst: &'static Inst, rng: &mut Rng) -> Option<McInst> {
    let declared = inst.form.operands;
    let mut operands: Vec<Operand> = Vec::new();
    for operand in declared {
        operands.push(match (operand.place, operand.kind) {
            (Place::Fixed(reg), _) => reg.into(),
            (_, Kind::Reg(class)) => rng.pick(class.order).into(),
            (_, Kind::Imm(kind)) => {
                let mut values = (0..SAMPLES).filter_map(|_| rng.immediate(kind).map(Operand::Imm));
                values.find(|value| kind.codec.is_some() || machine.admits(operand.kind, value))?
            }
        });
    }
    for (index, operand) in declared.iter().enumerate() {
        if let Place::Tied(input) = operand.place {
            operands[index] = operands[usize::from(input)];
        }
    }
    let sample = McInst { inst, operands: operands.into() };
    // A codec may refuse operands that are each in their class.
    (inst.codec().is_none() || bytes(machine, &sample).is_some()).then_some(sample)
}

fn bytes(machine: &Machine, inst: &McInst) -> Option<Vec<u8>> {
    let mut bytes = Vec::new();
    machine.write(inst.inst, &inst.operands, &mut bytes).ok()?;
    Some(bytes)
}

fn text(machine: &Machine, inst: &McInst, aliases: bool) -> String {
    let mut line = String::new();
    let mut distance =
        |out: &mut String, operand: &Operand| *out += &operand.imm().unwrap_or(0).to_string();
    machine.print(
        &mut line,
        inst.inst,
        &inst.operands,
        Style { aliases, ..Style::default() },
        &mut distance,
    );
    line.replace('\t', " ").trim_end().into()
}

fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect::<Vec<_>>().join(" ")
}
