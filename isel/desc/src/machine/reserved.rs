//! The registers that a system or the user keeps from the compiler, and those that a CPU lacks.

use crate::{Feature, Features, Machine, Reg, RegSet, Target};

/// A smaller register file, such as RV32E's. The registers that it lacks are never allocated, and
/// are errors in assembly and in machine code. Its ABIs must do without them.
#[derive(Debug)]
pub struct ReducedRegisters {
    /// The feature that chooses it.
    pub feature: Features,
    /// The registers that it lacks.
    pub absent: RegSet,
    /// What takes the place of [`Frame::scratch`](crate::Frame::scratch).
    pub scratch: &'static [Reg],
}

impl Target {
    /// The features that take nothing away. A machine with all of them has every instruction.
    pub fn additive_features(&self) -> impl Iterator<Item = &'static Feature> + use<> {
        let reducing = self.hooks.reduced_registers.map(|reduced| reduced.feature);
        self.features().filter(move |feature| Some(feature.bit) != reducing)
    }

    /// The features of a machine that runs the code of all of `parts`: each one that any of them
    /// has, but a smaller register file only if they all have it.
    pub fn united_features(&self, mut parts: impl Iterator<Item = Features> + Clone) -> Features {
        let any = parts.clone().fold(Features::empty(), |all, part| all | part);
        let reducing = self.hooks.reduced_registers.map_or(Features::empty(), |it| it.feature);
        if parts.all(|part| part.contains(reducing)) { any } else { any - reducing }
    }
}

/// How a feature starts that reserves a register. clang records `-ffixed-x18` as `+reserve-x18`.
const RESERVE: &str = "+reserve-";

/// The registers of the `platform_registers` hook, and of the features that reserve one.
///
/// A function that turns out to need such a register, for an argument or for its frame, is refused
/// when it is compiled.
pub(crate) fn fixed_registers(machine: &Machine) -> Result<RegSet, String> {
    let mut fixed = RegSet::of((machine.target().hooks.platform_registers)(machine));
    let options = machine.options();
    for word in options.function_features.iter().chain(&options.features) {
        if let Some(name) = word.strip_prefix(RESERVE) {
            fixed.insert(reservable(machine, name)?);
        } else if let Some(name) = word.strip_prefix("-reserve-")
            && let Some(reg) = machine.reg_named(name)
        {
            fixed.remove(reg);
        }
    }
    Ok(fixed)
}

fn reservable(machine: &Machine, name: &str) -> Result<Reg, String> {
    // This is how clang spells `-ffixed-x30` for a link register, which calls go on writing.
    let name = name.strip_suffix("-for-ra").unwrap_or(name);
    let Some(reg) = machine.reg_named(name) else {
        return Err(format!("{} has no register `{name}` to reserve", machine.target().name));
    };
    if machine.abi().c.stub_clobbers.contains(&reg) {
        return Err(format!("`{name}` cannot be reserved: any call may overwrite it on its way"));
    }
    Ok(reg)
}
