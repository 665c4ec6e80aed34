//! The commonest instructions, exactly as LLVM prints them. With the spacing known, a line is a few
//! comparisons of whole phrases.
//!
//! Anything else is left to the full grammar, errors included. What an abandoned attempt has done,
//! such as making a constant or promising a value, is what that would do first.
//!
//! It saves 3% of the instructions that compiling Lua takes. Tests read the same modules with tabs,
//! which only the full grammar takes, and as bitcode.

use super::body::BodyParser;
use super::cursor::{Ident, is_word_byte, leading_digits};
use super::locals::Local;
use super::types::common_type;
use crate::body::Def;
use crate::{Align, BinaryOp, Block, CastOp, Flags, IntPredicate, MemAccess, Op, Type, Value};

/// The text that is still to be read. What follows a type or a number is left to the phrase that
/// comes next.
struct Rest<'a>(&'a [u8]);

impl<'a> Rest<'a> {
    #[inline(always)]
    fn take(&mut self, phrase: &str) -> Option<()> {
        // `strip_prefix` is not inlined here, and so would call `memcmp`.
        let (first, rest) = self.0.split_at_checked(phrase.len())?;
        (first == phrase.as_bytes()).then(|| self.0 = rest)?;
        Some(())
    }

    #[inline(always)]
    fn eat(&mut self, phrase: &str) -> bool {
        self.take(phrase).is_some()
    }

    #[inline(always)]
    fn flag(&mut self, phrase: &str, flag: Flags) -> Flags {
        if self.eat(phrase) { flag } else { Flags::empty() }
    }

    /// At most seven digits.
    #[inline(always)]
    fn number(&mut self) -> Option<u32> {
        let (count @ 1..8, value) = leading_digits(*self.0.first_chunk()?) else { return None };
        self.0 = &self.0[count..];
        Some(value as u32)
    }

    /// A name that is no number, and needs no quotes.
    fn word(&mut self) -> Option<Ident<'a>> {
        let word;
        (word, self.0) = self.0.split_at(self.0.iter().position(|&byte| !is_word_byte(byte))?);
        (!word.first()?.is_ascii_digit()).then_some(Ident::Text(word.into()))
    }

    /// Passes what follows a `%` to `meaning`, which is written out for each kind of name so that a
    /// number stays in a register.
    #[inline(always)]
    fn name<T>(&mut self, mut meaning: impl FnMut(Ident<'a>) -> Option<T>) -> Option<T> {
        match self.number() {
            Some(_) if is_word_byte(*self.0.first()?) => None,
            Some(number) => meaning(Ident::Number(number)),
            None => {
                let mut rest = Rest(self.0);
                let word = rest.word()?;
                self.0 = rest.0;
                meaning(word)
            }
        }
    }

    #[inline(always)]
    fn ty(&mut self) -> Option<Type> {
        let (ty, length) = common_type(*self.0.first_chunk()?)?;
        self.0 = &self.0[length..];
        Some(ty)
    }

    #[inline(always)]
    fn access(&mut self) -> Option<MemAccess> {
        self.take(", align ")?;
        let (&digit, rest) = self.0.split_first()?;
        self.0 = rest;
        Align::new((digit as char).to_digit(10)?.into()).map(MemAccess::plain)
    }

    /// Whether the operands have ended: metadata comes next, or the next instruction.
    #[inline(always)]
    fn end(&self) -> Option<()> {
        (self.is_at_next_line() | self.0.starts_with(b", !")).then_some(())
    }

    /// Whether an instruction starts the next line, with a letter that continues no type.
    #[inline(always)]
    fn is_at_next_line(&self) -> bool {
        self.0
            .strip_prefix(b"\n  ")
            .and_then(<[u8]>::first)
            .is_some_and(|&first| (first == b'%') | (b'b'..=b'z').contains(&first))
    }
}

impl<'a> BodyParser<'a, '_> {
    /// Takes `%name = `.
    #[inline(always)]
    pub(super) fn printed_result(&mut self) -> Option<Ident<'a>> {
        let mut rest = Rest(self.rest());
        rest.take("%")?;
        let name = rest.name(Some)?;
        rest.take(" = ")?;
        rest.0.first()?.is_ascii_lowercase().then(|| self.pos = self.place_of(&rest))?;
        Some(name)
    }

    /// Takes a label, and the list of predecessors that stands to its right.
    #[inline(always)]
    pub(super) fn printed_label(&mut self) -> Option<Ident<'a>> {
        /// Where the comment starts.
        const COLUMN: usize = 50;
        let (head, comment) = self.rest().split_first_chunk::<COLUMN>()?;
        let mut rest = Rest(head);
        let name = rest.name(Some)?;
        rest.take(":")?;
        let is_blank = rest.0 == &[b' '; COLUMN][..rest.0.len()] && comment.first() == Some(&b';');
        let rest = Rest(&comment[is_blank.then(|| memchr::memchr2(b'\n', b'\r', comment))??..]);
        rest.is_at_next_line().then(|| self.go_to(&rest))?;
        Some(name)
    }

    /// Takes an instruction up to its metadata, and makes it the newest value.
    #[inline(always)]
    pub(super) fn printed_instruction(&mut self) -> Option<Value> {
        let mut rest = Rest(self.rest());
        let inst = match rest.0.first_chunk()? {
            b"loa" => self.printed_load(&mut rest),
            b"get" => self.printed_address(&mut rest),
            b"br " => self.printed_branch(&mut rest),
            b"icm" => self.printed_comparison(&mut rest),
            b"sto" => self.printed_store(&mut rest),
            b"phi" => self.printed_phi(&mut rest),
            _ => self.printed_arithmetic(&mut rest),
        }?;
        self.go_to(&self.past_aliasing(Rest(rest.0)).unwrap_or(rest));
        Some(inst)
    }

    /// Moves to the first token of `rest`.
    #[inline(always)]
    fn go_to(&mut self, rest: &Rest<'_>) {
        self.pos = self.place_of(rest);
        if rest.is_at_next_line() {
            self.line += 1;
            self.pos += "\n  ".len();
        } else if let [b'\n', b'\n', b'0'..=b'9' | b'a'..=b'z', ..] = rest.0 {
            self.line += 2;
            self.pos += "\n\n".len();
        } else {
            self.advance(0);
        }
    }

    #[inline(always)]
    fn place_of(&self, rest: &Rest<'_>) -> usize {
        self.text.len() - rest.0.len()
    }

    /// Only the optimiser asks for type-based alias information.
    #[inline(always)]
    fn past_aliasing(&self, mut rest: Rest<'a>) -> Option<Rest<'a>> {
        rest.take(", !tbaa !").filter(|_| !self.module.keeps_alias_tags)?;
        self.index.metadata.get(rest.number()?)?;
        rest.end().map(|()| rest)
    }

    #[inline(always)]
    fn printed_value(&mut self, rest: &mut Rest<'a>, ty: Type) -> Option<Value> {
        let start = self.place_of(rest);
        if rest.eat("%") {
            return rest.name(
                #[inline(always)]
                |name| match self.lookup(&name) {
                    Some(Local::Value(value) | Local::Promised(value)) => {
                        (self.body.ty(value) == ty).then_some(value)
                    }
                    Some(Local::Label(_)) => None,
                    None => Some(self.promise(start, &name, ty)),
                },
            );
        }
        let (value, length) = self.printed_constant(Rest(rest.0), ty)?;
        rest.0 = &rest.0[length..];
        Some(value)
    }

    /// A number or `null`, and its length.
    fn printed_constant(&mut self, mut rest: Rest<'a>, ty: Type) -> Option<(Value, usize)> {
        let before = rest.0.len();
        let number = if ty.is_pointer() {
            rest.take("null").map(|()| None)?
        } else {
            Some(if rest.eat("-") { -1 } else { 1 } * i64::from(rest.number()?))
        };
        rest.0.first().filter(|&&next| !is_word_byte(next))?;
        let value = match number {
            Some(number) => self.body.const_int(ty, number),
            None => self.body.intern(Def::Zero, ty),
        };
        Some((value, before - rest.0.len()))
    }

    #[inline(always)]
    fn printed_operand(&mut self, rest: &mut Rest<'a>) -> Option<(Type, Value)> {
        let ty = rest.ty()?;
        rest.take(" ")?;
        Some((ty, self.printed_value(rest, ty)?))
    }

    /// What follows the `%` of a block.
    #[inline(always)]
    fn printed_block(&mut self, rest: &mut Rest<'a>) -> Option<Block> {
        let start = self.place_of(rest) - 1;
        rest.name(
            #[inline(always)]
            |name| self.slot(start, &name).ok().map(Block),
        )
    }

    #[inline(always)]
    fn printed_load(&mut self, rest: &mut Rest<'a>) -> Option<Value> {
        rest.take("load ")?;
        let ty = rest.ty()?;
        rest.take(", ptr ")?;
        let address = self.printed_value(rest, Type::PTR)?;
        let access = rest.access()?;
        rest.end()?;
        Some(self.body.create(Op::Load(access), ty, &[address], &[]))
    }

    #[inline(always)]
    fn printed_store(&mut self, rest: &mut Rest<'a>) -> Option<Value> {
        rest.take("store ")?;
        let (_, value) = self.printed_operand(rest)?;
        rest.take(", ptr ")?;
        let address = self.printed_value(rest, Type::PTR)?;
        let access = rest.access()?;
        rest.end()?;
        Some(self.body.create(Op::Store(access), Type::VOID, &[value, address], &[]))
    }

    #[inline(always)]
    fn printed_address(&mut self, rest: &mut Rest<'a>) -> Option<Value> {
        rest.take("getelementptr ")?;
        let flags =
            rest.flag("inbounds ", Flags::from_word(b"inbounds")?) | rest.flag("nuw ", Flags::NUW);
        let source = rest.ty()?;
        rest.take(", ptr ")?;
        let base = self.printed_value(rest, Type::PTR)?;
        rest.take(", ")?;
        let (_, index) = self.printed_operand(rest)?;
        rest.end()?;
        let inst = self.body.create(Op::GetElementPtr { source }, Type::PTR, &[base, index], &[]);
        self.body.set_flags(inst, flags);
        Some(inst)
    }

    #[inline(always)]
    fn printed_comparison(&mut self, rest: &mut Rest<'a>) -> Option<Value> {
        rest.take("icmp ")?;
        let word = rest.0.first_chunk::<3>()?;
        let length = if word[2] == b' ' { 2 } else { 3 };
        let predicate = IntPredicate::from_name(&word[..length])?;
        rest.0 = &rest.0[length..];
        rest.take(" ")?;
        let (ty, left) = self.printed_operand(rest)?;
        rest.take(", ")?;
        let right = self.printed_value(rest, ty)?;
        rest.end()?;
        Some(self.body.create(Op::ICmp(predicate), Type::I1, &[left, right], &[]))
    }

    #[inline(always)]
    fn printed_arithmetic(&mut self, rest: &mut Rest<'a>) -> Option<Value> {
        let op = match rest.0.first_chunk()? {
            b"add " => Op::Binary(BinaryOp::Add),
            b"and " => Op::Binary(BinaryOp::And),
            b"sub " => Op::Binary(BinaryOp::Sub),
            b"shl " => Op::Binary(BinaryOp::Shl),
            b"zext" => Op::Cast(CastOp::ZExt),
            b"sext" => Op::Cast(CastOp::SExt),
            _ => return None,
        };
        rest.0 = &rest.0[3 + usize::from(matches!(op, Op::Cast(_)))..];
        let flags = rest.flag(" nuw", Flags::NUW)
            | rest.flag(" nsw", Flags::NSW)
            | rest.flag(" nneg", Flags::NNEG);
        rest.take(" ").filter(|()| op.allowed_flags().contains(flags))?;
        let (ty, first) = self.printed_operand(rest)?;
        let inst = if let Op::Cast(_) = op {
            rest.take(" to ")?;
            let to = rest.ty()?;
            rest.end()?;
            self.body.create(op, to, &[first], &[])
        } else {
            rest.take(", ")?;
            let second = self.printed_value(rest, ty)?;
            rest.end()?;
            self.body.create(op, ty, &[first, second], &[])
        };
        self.body.set_flags(inst, flags);
        Some(inst)
    }

    #[inline(always)]
    fn printed_branch(&mut self, rest: &mut Rest<'a>) -> Option<Value> {
        if rest.eat("br label %") {
            let target = self.printed_block(rest)?;
            return Some(self.body.create(Op::Br, Type::VOID, &[], &[target]));
        }
        rest.take("br i1 ")?;
        let condition = self.printed_value(rest, Type::I1)?;
        rest.take(", label %")?;
        let yes = self.printed_block(rest)?;
        rest.take(", label %")?;
        let no = self.printed_block(rest)?;
        Some(self.body.create(Op::CondBr, Type::VOID, &[condition], &[yes, no]))
    }

    #[inline(always)]
    fn printed_phi(&mut self, rest: &mut Rest<'a>) -> Option<Value> {
        rest.take("phi ")?;
        let ty = rest.ty()?;
        rest.take(" [ ")?;
        self.lists.clear();
        loop {
            let value = self.printed_value(rest, ty)?;
            rest.take(", %")?;
            let from = self.printed_block(rest)?;
            self.lists.operands.push(value);
            self.lists.targets.push(from);
            if !rest.eat(" ], [ ") {
                rest.take(" ]")?;
                rest.end()?;
                return Some(self.lists.create(self.body, Op::Phi, ty));
            }
        }
    }
}
