//! Blocks of constants. A record may refer to a later one, so those with operands wait until the
//! block ends. Constants share their parts, so a few bytes can stand for a huge tree: each entry
//! keeps its depth, which is limited, and its size, which is limited for an initialiser.

use super::codes::constant as code;
use super::stream::{Extent, Fields, Record, Stream, corrupt, signed};
use super::{Index, attrs, decode};
use crate::constant::{data_width, number_bits};
use crate::limits::NESTING_DEPTH;
use crate::types::checked::too_deep;
use crate::{
    BlockAddress, Constant, ConstantKind, FloatKind, GlobalId, InlineAsm, Module, Op, Result, Type,
    bail,
};

/// A value that is not an argument or an instruction.
pub(super) enum Entry {
    Constant(Tree),
    Asm(Box<InlineAsm>),
    Waiting(Box<Composite>),
}

#[derive(Clone)]
pub(super) struct Tree {
    pub constant: Constant,
    depth: u32,
    /// How many nodes a walk meets.
    pub nodes: u32,
}

impl From<Constant> for Entry {
    #[inline]
    fn from(constant: Constant) -> Self {
        Entry::Constant(Tree { constant, depth: 0, nodes: 1 })
    }
}

impl Entry {
    pub fn constant(&self) -> Option<&Constant> {
        if let Entry::Constant(tree) = self { Some(&tree.constant) } else { None }
    }

    pub fn block_address(&self) -> Option<BlockAddress> {
        if let ConstantKind::BlockAddress(address) = self.constant()?.kind {
            Some(address)
        } else {
            None
        }
    }
}

/// A constant that is made of others.
pub(super) struct Composite {
    ty: Type,
    form: Form,
    operands: Vec<u64>,
    /// Whether its operands have been put on the stack already.
    is_open: bool,
}

#[derive(Clone, Copy)]
enum Form {
    Aggregate,
    Expr(Op),
    /// A global's address in another form, such as `no_cfi`.
    Address(fn(GlobalId) -> ConstantKind),
}

/// Reads constants into a table of values.
pub(super) struct Reader<'a> {
    pub module: &'a Module,
    pub index: &'a Index,
    /// The number of the value that is `entries[0]`. Those before it are the module's, or arguments.
    pub first: usize,
    pub entries: &'a mut Vec<Entry>,
    /// The number of globals, which are the first values.
    pub global_count: usize,
}

impl Reader<'_> {
    pub fn read(&mut self, stream: Stream<'_>, extent: Extent, record: &mut Record) -> Result<()> {
        let mut ty = Type::I32;
        let mut waiting = Vec::new();
        stream.records(extent, record, |record| {
            if record.code == code::SET_TYPE {
                ty = self.index.ty(record.fields().next()?)?;
                return Ok(());
            }
            let entry = self.entry(record.code, ty, record.fields())?;
            if let Entry::Waiting(_) = entry {
                waiting.push(self.entries.len());
            }
            self.entries.push(entry);
            Ok(())
        })?;
        self.resolve(waiting).map_err(|error| error.at(extent.place()))
    }

    #[inline]
    fn entry(&self, code: u32, ty: Type, mut fields: Fields<'_>) -> Result<Entry> {
        let types = self.module.types();
        let of_kind = |kind| Entry::from(Constant { ty, kind });
        Ok(match code {
            code::INTEGER if ty.is_int() => Constant::int(ty, signed(fields.next()?)).into(),
            code::NULL if types.is_sized(ty) || ty == Type::TOKEN => Constant::zero(ty).into(),
            code::UNDEF if types.is_sized(ty) => of_kind(ConstantKind::Undef),
            code::POISON if types.is_sized(ty) => of_kind(ConstantKind::Poison),
            code::NULL | code::UNDEF | code::POISON => return Err(mistyped()),
            code::INTEGER | code::WIDE_INTEGER | code::FLOAT => {
                let lane = number(code, types.scalar(ty), fields)?;
                match types.lanes(ty) {
                    Some(lanes) => {
                        of_kind(ConstantKind::Aggregate(vec![lane; lanes as usize].into()))
                    }
                    None => lane.into(),
                }
            }
            code::STRING | code::C_STRING | code::DATA => of_kind(self.data(code, ty, fields)?),
            code::BLOCK_ADDRESS if ty.is_pointer() => {
                of_kind(ConstantKind::BlockAddress(block_address(fields, self.global_count)?))
            }
            code::ASM => Entry::Asm(Box::new(asm(fields)?)),
            _ => Entry::Waiting(Box::new(self.composite(code, ty, fields)?)),
        })
    }

    fn data(&self, code: u32, ty: Type, fields: Fields<'_>) -> Result<ConstantKind> {
        let types = self.module.types();
        let numbers = fields.0.iter().copied().chain((code == code::C_STRING).then_some(0));
        let element =
            types.element(ty, 0).filter(|&it| !ty.is_struct() && number_bits(it).is_some());
        let is_complete = numbers.clone().count() as u64 == types.element_count(ty);
        let element = element.filter(|_| is_complete).ok_or_else(mistyped)?;
        Ok(match data_width(types, ty) {
            Some(1) => ConstantKind::Data(numbers.map(|byte| byte as u8).collect()),
            Some(width) => ConstantKind::Data(
                numbers.flat_map(|it| it.to_le_bytes().into_iter().take(width)).collect(),
            ),
            None => ConstantKind::Aggregate(
                numbers.map(|it| Constant::from_words(element, &[it])).collect(),
            ),
        })
    }

    fn composite(&self, code: u32, ty: Type, mut fields: Fields<'_>) -> Result<Composite> {
        let numbers = fields.0;
        // Most operands follow their type's number, which the operand's own entry makes needless.
        let pick = |positions: &[usize]| -> Result<Vec<u64>> {
            positions
                .iter()
                .map(|&at| Fields(numbers.get(at..).unwrap_or_default()).next())
                .collect()
        };
        let (form, operands) = match code {
            code::AGGREGATE => (Form::Aggregate, numbers.to_vec()),
            code::DSO_LOCAL_EQUIVALENT => {
                (Form::Address(ConstantKind::DsoLocalEquivalent), pick(&[1])?)
            }
            code::NO_CFI => (Form::Address(ConstantKind::NoCfi), pick(&[1])?),
            code::CAST => (Form::Expr(decode::cast(fields.next()?)?), pick(&[2])?),
            code::UNARY => (Form::Expr(Op::FNeg), pick(&[1])?),
            code::BINARY => (
                Form::Expr(decode::binary(self.module.types(), fields.next()?, ty)?),
                pick(&[1, 2])?,
            ),
            code::SELECT => (Form::Expr(Op::Select), pick(&[0, 1, 2])?),
            code::EXTRACT_ELEMENT => (Form::Expr(Op::ExtractElement), pick(&[1, 3])?),
            code::INSERT_ELEMENT => (Form::Expr(Op::InsertElement), pick(&[0, 1, 3])?),
            code::COMPARE => {
                (Form::Expr(decode::compare(fields.array::<4>()?[3])?), pick(&[1, 2])?)
            }
            code::OLD_GEP
            | code::OLD_INBOUNDS_GEP
            | code::OLD_INRANGE_GEP
            | code::INRANGE_GEP
            | code::GEP => {
                let source = self.index.ty(fields.next()?)?;
                if !matches!(code, code::OLD_GEP | code::OLD_INBOUNDS_GEP) {
                    let _flags = fields.next()?;
                }
                if code == code::INRANGE_GEP {
                    let bits = fields.next()?;
                    attrs::range(&mut fields, bits)?;
                }
                let operands = fields.0.iter().skip(1).step_by(2).copied().collect();
                (Form::Expr(Op::GetElementPtr { source }), operands)
            }
            _ => bail!("a kind of constant (number {code} in bitcode) is not supported"),
        };
        Ok(Composite { ty, form, operands, is_open: false })
    }

    fn get(&self, number: u64) -> Option<&Entry> {
        match (number as usize).checked_sub(self.first) {
            Some(own) => self.entries.get(own),
            None => self.index.values.get(number as usize),
        }
    }

    /// Builds the waiting entries that are on `stack`, each after its operands.
    fn resolve(&mut self, mut stack: Vec<usize>) -> Result<()> {
        while let Some(current) = stack.pop() {
            let Entry::Waiting(composite) = &self.entries[current] else { continue };
            let is_waiting = |&&number: &&u64| matches!(self.get(number), Some(Entry::Waiting(_)));
            let mut missing = composite.operands.iter().filter(is_waiting).peekable();
            if missing.peek().is_none() {
                self.entries[current] = Entry::Constant(self.build(composite)?);
                continue;
            }
            stack.push(current);
            stack.extend(missing.map(|&number| number as usize - self.first));
            if let Entry::Waiting(composite) = &mut self.entries[current]
                && std::mem::replace(&mut composite.is_open, true)
            {
                return Err(corrupt("a constant contains itself"));
            }
        }
        Ok(())
    }

    fn build(&self, composite: &Composite) -> Result<Tree> {
        let ty = composite.ty;
        let types = self.module.types();
        let mut depth = 0;
        let mut nodes = 1u32;
        let mut operands = Vec::with_capacity(composite.operands.len());
        for &number in &composite.operands {
            let Some(Entry::Constant(tree)) = self.get(number) else {
                return Err(corrupt("an operand of a constant is not a constant"));
            };
            depth = depth.max(tree.depth + 1);
            nodes = nodes.saturating_add(tree.nodes);
            operands.push(tree.constant.clone());
        }
        if depth > NESTING_DEPTH {
            return Err(too_deep());
        }
        let constant = match composite.form {
            Form::Address(kind) => match operands[0].kind {
                ConstantKind::Global(id) => Constant { ty: operands[0].ty, kind: kind(id) },
                _ => return Err(mistyped()),
            },
            Form::Expr(op) => self.module.constant_expr(op, Some(ty), operands)?,
            Form::Aggregate if Constant::elements_fit(types, ty, &operands) => {
                Constant { ty, kind: ConstantKind::Aggregate(operands.into()) }
            }
            Form::Aggregate => return Err(mistyped()),
        };
        Ok(Tree { constant, depth, nodes })
    }
}

fn mistyped() -> crate::Error {
    corrupt("a constant does not match its type")
}

fn number(code: u32, ty: Type, mut fields: Fields<'_>) -> Result<Constant> {
    Ok(match (code, ty.float_kind()) {
        (code::INTEGER, _) if ty.is_int() => Constant::int(ty, signed(fields.next()?)),
        (code::WIDE_INTEGER, _) if ty.is_int() => {
            let words: Vec<u64> = fields.0.iter().map(|&word| signed(word) as u64).collect();
            Constant::from_words(ty, &words)
        }
        // The upper 64 bits come first, then the lower 16.
        (code::FLOAT, Some(FloatKind::Fp80)) => {
            let [upper, lower] = fields.array()?;
            Constant::from_words(ty, &[upper << 16 | lower & 0xffff, upper >> 48])
        }
        (code::FLOAT, Some(_)) => Constant::from_words(ty, fields.0),
        _ => return Err(mistyped()),
    })
}

/// A block's label is its number in its function.
pub(super) fn block_address(mut fields: Fields<'_>, global_count: usize) -> Result<BlockAddress> {
    let [_, function, block] = fields.array()?;
    let label = u32::try_from(block).ok().filter(|_| function < global_count as u64);
    let label = label.ok_or_else(|| corrupt("a block's address names no block"))?;
    Ok(BlockAddress { function: GlobalId::from_index(function as usize), label })
}

fn asm(mut fields: Fields<'_>) -> Result<InlineAsm> {
    let [_, flags, length] = fields.array()?;
    let text = fields.take(length)?.bytes();
    let length = fields.next()?;
    let constraints = fields.take(length)?.unicode();
    let [side_effects, align_stack, intel_dialect, unwinds] =
        [1, 2, 4, 8].map(|bit| flags & bit != 0);
    Ok(InlineAsm { text, constraints, side_effects, align_stack, intel_dialect, unwinds })
}
