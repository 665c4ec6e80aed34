//! What an instruction can see and change, and how two such states are compared.

use dagsmith_desc::{Reg, Ty};

use super::cpus::Cpu;
use super::soft_float::is_nan;

/// The bytes of memory that a trial has.
pub const MEMORY_BYTES: usize = 256;

#[derive(Clone)]
pub struct State {
    /// By index. The flags have the layout that semantics give them.
    pub registers: Vec<u128>,
    pub memory: [u8; MEMORY_BYTES],
    /// Whether control reached the trial's label, and not the next instruction.
    pub jumped: bool,
}

/// The state that the semantics promise, as far as they promise it.
pub struct Expected {
    pub state: State,
    /// For each register, ones in the bits that are promised.
    pub masks: Vec<u128>,
    /// The bytes of memory that may hold anything.
    pub free_memory: std::ops::Range<usize>,
    /// An output in which any NaN stands for another, with the type of its lanes.
    pub computed_nan: Option<(Reg, Ty)>,
}

/// Ones in the low `bits` bits.
pub fn low_bits(bits: u32) -> u128 {
    u128::MAX >> (128 - bits)
}

impl Expected {
    /// The first place in which `found` breaks the promise.
    pub fn difference(&self, cpu: &Cpu, found: &State) -> Option<String> {
        if found.jumped != self.state.jumped {
            return Some(format!("jumped is {}, declared {}", found.jumped, self.state.jumped));
        }
        for &(reg, _) in &cpu.registers {
            let mask = self.masks[reg.index()];
            let declared = self.state.registers[reg.index()] & mask;
            let value = found.registers[reg.index()] & mask;
            if value != declared && !self.differ_only_in_nans(reg, declared, value) {
                let name = cpu.machine.reg(reg).name;
                return Some(format!("{name} is {value:#x}, declared {declared:#x}"));
            }
        }
        let differs = |&at: &usize| found.memory[at] != self.state.memory[at];
        let at = (0..MEMORY_BYTES).filter(|at| !self.free_memory.contains(at)).find(differs)?;
        Some(format!("byte {at} is {:#x}, declared {:#x}", found.memory[at], self.state.memory[at]))
    }

    fn differ_only_in_nans(&self, reg: Reg, declared: u128, found: u128) -> bool {
        let Some((_, lane)) = self.computed_nan.filter(|&(output, _)| output == reg) else {
            return false;
        };
        (0..128).step_by(lane.bits() as usize).all(|shift| {
            let [x, y] = [declared, found].map(|value| value >> shift & low_bits(lane.bits()));
            x == y || is_nan(lane, x) && is_nan(lane, y)
        })
    }
}
