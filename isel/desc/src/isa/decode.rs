//! From bytes to an instruction and its operands.

use std::cmp::Reverse;

use crate::codec::Fields;
use crate::{Inst, InstWord, Kind, Machine, McInst, Operand, OperandDecl, Place};

impl Machine {
    /// The instruction at the start of `bytes`, and its length. Of several that fit, it is the one
    /// with the most fixed bits. A pc-relative operand is the distance from the instruction.
    pub fn decode(&self, bytes: &[u8]) -> Option<(McInst, usize)> {
        let candidates = self.isa.decode.get_or_init(|| {
            let mut all: Vec<_> = self.assembled().filter(|inst| inst.is_decodable()).collect();
            all.sort_by_key(|inst| Reverse(inst.fixed.mask.count_ones()));
            all
        });
        let order = self.target().hooks.byte_order;
        // Most candidates have the layout of the one before them, or its length.
        let mut last: Option<InstWord> = None;
        candidates.iter().find_map(|&inst| {
            let format = inst.form.format?;
            if format.codec.is_some() {
                return self.read_as(inst, bytes);
            }
            let word = last
                .filter(|word| word.format.bits == format.bits)
                .or_else(|| format.read(order, bytes))?;
            last = Some(word);
            Some((self.decode_as(inst, word.bits)?, inst.size()))
        })
    }

    /// `decoded`, which starts `bytes`, as another row of its mnemonic that has one more operand,
    /// if that operand is at its default: the last of its kind's names.
    pub fn spelled_out(&self, decoded: McInst, bytes: &[u8]) -> McInst {
        let own = decoded.inst;
        let count = decoded.inst.form.operands.len();
        let with_default = |&other: &&'static Inst| {
            let [OperandDecl { kind: Kind::Imm(kind), .. }] = other.form.operands.get(count..)?
            else {
                return None;
            };
            let default = kind.names.last()?.0;
            let (found, _) = self.read_as(other, bytes)?;
            (found.operands[count].imm() == kind.decode(default)).then_some(found)
        };
        let rows = self.isa.decode.get().into_iter().flatten();
        rows.filter(|other| other.mnemonic == own.mnemonic)
            .find_map(with_default)
            .unwrap_or(decoded)
    }

    /// The operands and the length of `inst`, in any kind of format, if `bytes` start with it.
    pub fn read_as(&self, inst: &'static Inst, bytes: &[u8]) -> Option<(McInst, usize)> {
        let Some(codec) = inst.codec() else {
            let word = inst.form.format?.read(self.target().hooks.byte_order, bytes)?;
            return Some((self.decode_as(inst, word.bits)?, inst.size()));
        };
        let apart = inst.form.operands.iter().enumerate().filter_map(|(index, declared)| {
            match declared.kind {
                Kind::Imm(kind) if declared.is_kept_apart() => Some((index, kind)),
                _ => None,
            }
        });
        let mut wanted = Fields { word: inst.fixed.value as u64, ..Fields::default() };
        for (number, (_, kind)) in wanted.numbers.iter_mut().zip(apart.clone()) {
            number.bits = kind.bits;
        }
        let (fields, len) = (codec.read)(bytes, &wanted)?;
        let mut decoded = self.decode_as(inst, fields.word.into())?;
        for (number, (index, kind)) in fields.numbers.iter().zip(apart) {
            decoded.operands[index] =
                kind.decode(number.value as u64 & u64::MAX >> (64 - kind.bits))?.into();
        }
        Some((decoded, len))
    }

    /// The operands that the instruction word `bits` has as `inst`, if it can be that instruction.
    #[inline]
    pub fn decode_as(&self, inst: &'static Inst, bits: u128) -> Option<McInst> {
        if bits & inst.fixed.mask != inst.fixed.value {
            return None;
        }
        let operands =
            inst.form.operands.iter().map(|declared| self.operand_in(inst, declared, bits));
        Some(McInst { inst, operands: operands.collect::<Option<_>>()? })
    }

    fn operand_in(&self, inst: &Inst, declared: &OperandDecl, bits: u128) -> Option<Operand> {
        match (declared.place, declared.kind) {
            (Place::Field(field), Kind::Reg(class)) => {
                let is_there =
                    |reg: &&_| field.place(self.number_in(class, **reg)) == bits & field.ones();
                let &reg = class.order.iter().find(is_there)?;
                self.has_register(reg).then(|| reg.into())
            }
            _ if declared.is_kept_apart() => Some(Operand::Imm(0)),
            (Place::Field(field), Kind::Imm(kind)) => {
                let value = Operand::Imm(kind.decode(field.gather(bits))?);
                self.admits(declared.kind, &value).then_some(value)
            }
            (Place::Fixed(reg), _) => Some(reg.into()),
            (Place::Tied(input), _) => {
                self.operand_in(inst, &inst.form.operands[usize::from(input)], bits)
            }
            (Place::Free, _) => None,
        }
    }
}
