//! Literals in a test: each lies next to the instruction that reads it, with a jump round it.

use dagsmith_desc::{Encoding, ImmKind, Inst, Kind, Machine, Operand, Ty};

use super::builder::{Result, jump_bytes};

/// A literal with the jump round it.
pub(super) struct Island {
    pub bytes: Vec<u8>,
    /// The address of the literal.
    pub address: u64,
}

impl Island {
    /// The island that starts at `start`, and holds `value` as a `ty`.
    pub fn new(machine: &Machine, start: u64, ty: Ty, value: u64) -> Result<Island> {
        let jump = jump_bytes(machine, start, start)?.len() as u64;
        let address =
            (start + jump).next_multiple_of(ty.bytes().max(machine.word().bytes()).into());
        let end = (address + u64::from(ty.bytes()))
            .next_multiple_of((machine.target().hooks.function_align)(machine).into());
        let mut bytes = jump_bytes(machine, start, end)?;
        bytes.resize((address - start) as usize, 0);
        Encoding { bits: value, len: ty.bytes() as u8 }
            .write(machine.target().hooks.byte_order, &mut bytes);
        bytes.resize((end - start) as usize, 0);
        Ok(Island { bytes, address })
    }
}

/// The operand by which an instruction names its literal.
#[derive(Clone, Copy)]
pub(super) struct PoolOperand {
    pub index: usize,
    kind: &'static ImmKind,
    pub ty: Ty,
}

impl PoolOperand {
    pub fn of(machine: &Machine, inst: &Inst) -> Option<PoolOperand> {
        let (index, ty) = inst.relative_load()?;
        let Kind::Imm(kind) = inst.form.operands[index].kind else { return None };
        let ty = machine.resolve(ty);
        (ty.bytes() <= 8).then_some(PoolOperand { index, kind, ty })
    }

    /// Whether its literal can come before the instruction.
    pub fn reaches_back(self) -> bool {
        self.kind.fits(-16)
    }

    /// Its value in an instruction at `pc` that reads `address`.
    pub fn towards(self, address: u64, pc: u64) -> Operand {
        self.kind.value_for(address, pc..pc).into()
    }
}

/// The bytes of `inst` at `start`, with an island for its literal `value`. `encode` writes it alone.
pub(super) fn with_island(
    machine: &Machine,
    pool: PoolOperand,
    value: u64,
    start: u64,
    operands: &[Operand],
    encode: impl Fn(&[Operand]) -> Result<Vec<u8>>,
) -> Result<Vec<u8>> {
    let mut aimed = operands.to_vec();
    if pool.reaches_back() {
        let island = Island::new(machine, start, pool.ty, value)?;
        aimed[pool.index] = pool.towards(island.address, start + island.bytes.len() as u64);
        return Ok([island.bytes, encode(&aimed)?].concat());
    }
    let island = Island::new(machine, start + encode(operands)?.len() as u64, pool.ty, value)?;
    aimed[pool.index] = pool.towards(island.address, start);
    Ok([encode(&aimed)?, island.bytes].concat())
}
