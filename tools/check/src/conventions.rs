//! No register has two duties that contradict each other.
//!
//! A caller and a callee read the same table, so running programs cannot show every such mistake.

use dagsmith_desc::cc::{Action, ArgFlags, Convention, Rule, VaList};
use dagsmith_desc::{Machine, Reg, RegSet, ReturnAddress};

use crate::subject::Subject;
use crate::{Progress, Section};

pub(crate) fn check(subject: &Subject, section: &mut Section, progress: &mut dyn Progress) {
    let mut conventions: Vec<&Convention> = Vec::new();
    for convention in subject.target.abis.iter().flat_map(|abi| [abi.c, abi.fast, abi.library]) {
        if !conventions.iter().any(|&known| std::ptr::eq(known, convention)) {
            conventions.push(convention);
        }
    }
    progress.begin(section.title, conventions.len());
    for convention in conventions {
        let machine = &subject.variants[0].machine;
        Inspection { machine, convention, section }.run();
        section.checked += 1;
        progress.step();
    }
    section.blocks_programs = !section.faults.is_empty();
}

struct Inspection<'a> {
    machine: &'a Machine,
    convention: &'a Convention,
    section: &'a mut Section,
}

impl Inspection<'_> {
    fn run(&mut self) {
        let convention = self.convention;
        let frame = self.machine.target().frame;
        let saved = RegSet::of(convention.callee_saved);
        let link = if let ReturnAddress::Register(reg) = frame.return_address {
            RegSet::of(&[reg])
        } else {
            RegSet::EMPTY
        };
        let arguments =
            self.registers_in(convention.arguments) | convention.struct_value.into_iter().collect();
        let results = self.registers_in(convention.returns)
            | convention.struct_value_result.into_iter().collect();
        let stack = self.machine.target().hooks.lowering.result_stack;
        let results = results - stack.iter().map(|entry| entry.reg).collect();
        for (registers, duty) in [(arguments, "an argument"), (results, "a result")] {
            self.refuse(
                registers,
                self.machine.reserved(),
                duty,
                "is reserved",
                "take it out of the table",
            );
            self.refuse(
                registers,
                link,
                duty,
                "holds the return address",
                "take it out of the table",
            );
            // A callee may keep an argument's register for its caller, as avr-gcc's do.
            let is_downward = |rule: &Rule| matches!(rule.action, Action::Downward(..));
            if duty == "an argument" && convention.arguments.iter().any(is_downward) {
                continue;
            }
            self.refuse(
                registers,
                saved,
                duty,
                "is callee-saved",
                "take it out of the table, or out of `callee_saved`",
            );
        }
        let stubs = RegSet::of(convention.stub_clobbers);
        self.refuse(
            stubs,
            saved,
            "a linker's scratch value",
            "is callee-saved",
            "take it out of `callee_saved`",
        );
        for (reg, duty) in [(frame.frame_pointer, "frame"), (frame.base_pointer, "base")] {
            let is_saved = self.machine.units_of(saved).covers(self.machine.units(reg));
            if !is_saved && !self.machine.reserved().contains(reg) {
                let name = self.machine.reg(reg).name;
                self.fail(
                    format!("a call may overwrite {name}, the {duty} pointer"),
                    "add it to `callee_saved`",
                );
            }
        }
        let variadic =
            Convention::registers(self.machine, convention.arguments, ArgFlags::VARIADIC);
        let variadic: Vec<Reg> = variadic.map(|(reg, _)| reg).collect();
        if matches!(convention.va_list, VaList::Cursor)
            && !convention.home_area.is_empty()
            && !convention.home_area.ends_with(&variadic)
        {
            self.fail(
                "the home area does not end with the registers of variadic arguments".into(),
                "list them in `home_area` in the order of the table",
            );
        }
        let least = self.machine.word().bytes();
        if !convention.stack_align.is_power_of_two() || convention.stack_align < least {
            self.fail(
                format!("the stack is aligned to {} bytes", convention.stack_align),
                &format!("make that a power of two from {least} up"),
            );
        }
    }

    /// The registers that a table hands out.
    fn registers_in(&mut self, table: &[Rule]) -> RegSet {
        let mut all = RegSet::EMPTY;
        for rule in table {
            if let Action::Regs(regs)
            | Action::Together(regs)
            | Action::Downward(regs, _)
            | Action::Boxed(_, regs)
            | Action::Converted(_, regs) = rule.action
            {
                let twice = regs.iter().enumerate().find(|(at, reg)| regs[..*at].contains(reg));
                if let Some((_, &reg)) = twice {
                    self.fail(
                        format!("a row lists {} twice", self.machine.reg(reg).name),
                        "list each register once",
                    );
                }
                all |= RegSet::of(regs);
            }
        }
        all
    }

    fn refuse(
        &mut self,
        registers: RegSet,
        taken: RegSet,
        duty: &str,
        conflict: &str,
        advice: &str,
    ) {
        let machine = self.machine;
        let overlaps = |reg: &Reg| {
            taken.iter().any(|other| !(machine.units(other) & machine.units(*reg)).is_empty())
        };
        for reg in registers.iter().filter(overlaps) {
            self.fail(
                format!("{} carries {duty}, but it {conflict}", machine.reg(reg).name),
                advice,
            );
        }
    }

    fn fail(&mut self, what: String, advice: &str) {
        self.section.fail(format!("convention {}: {what}", self.convention.name), "", advice);
    }
}
