//! Constants in the text form, read as trees.

use super::Parser;
use super::cursor::Ident;
use crate::constant::data_width;
use crate::{
    BinaryOp, BlockAddress, CastOp, Constant, ConstantKind, Error, Flags, FloatPredicate, GlobalId,
    IntPredicate, Op, Result, Type, TypeKind,
};

/// Whether a value starts with this word, which is then not an attribute.
pub(super) fn is_value_word(word: &[u8]) -> bool {
    match word {
        [b'u' | b's' | b'f', b'0', b'x', ..] => true,
        b"true" | b"false" | b"null" | b"none" | b"undef" | b"poison" | b"zeroinitializer" => true,
        b"c" | b"splat" | b"blockaddress" | b"dso_local_equivalent" | b"no_cfi" | b"ptrauth" => {
            true
        }
        b"asm" | b"getelementptr" | b"icmp" | b"fcmp" | b"shufflevector" | b"extractvalue" => true,
        _ => simple_op(word).is_some(),
    }
}

pub(super) fn cast_op(word: &[u8]) -> Option<CastOp> {
    CastOp::from_name(word).or((word == b"ptrtoaddr").then_some(CastOp::PtrToInt))
}

/// The operations of expressions that the keyword alone describes.
fn simple_op(word: &[u8]) -> Option<Op> {
    match word {
        b"select" => Some(Op::Select),
        b"fneg" => Some(Op::FNeg),
        b"extractelement" => Some(Op::ExtractElement),
        b"insertelement" => Some(Op::InsertElement),
        _ => cast_op(word).map(Op::Cast).or_else(|| BinaryOp::from_name(word).map(Op::Binary)),
    }
}

impl<'a> Parser<'a> {
    pub(super) fn typed_constant(&mut self) -> Result<Constant> {
        let ty = self.ty()?;
        self.constant(ty)
    }

    pub(super) fn constant(&mut self, ty: Type) -> Result<Constant> {
        let kind = match self.peek() {
            b'@' if ty.is_pointer() => ConstantKind::Global(self.global()?),
            b'[' | b'{' | b'<' => self.nested(|parser| parser.aggregate(ty))?,
            b'a'..=b'z' if self.peek_at(1) != b'0' => {
                return self.nested(|parser| parser.keyword_constant(ty));
            }
            _ if ty.is_int() => return self.int_literal(ty),
            _ if let Some(kind) = ty.float_kind() => return self.float_literal(kind),
            _ => return Err(self.not_of_type(ty)),
        };
        Ok(Constant { ty, kind })
    }

    #[cold]
    fn not_of_type(&self, ty: Type) -> Error {
        self.expected(&format!("a value of type `{}`", self.module.type_name(ty)))
    }

    fn keyword_constant(&mut self, ty: Type) -> Result<Constant> {
        let start = self.cursor;
        let is_value = self.module.types().is_sized(ty);
        let kind = match self.word() {
            b"true" if ty == Type::I1 => ConstantKind::Bits(1),
            b"false" if ty == Type::I1 => ConstantKind::Bits(0),
            b"null" if ty.is_pointer() => ConstantKind::Zero,
            b"none" if ty == Type::TOKEN => ConstantKind::Zero,
            b"undef" if is_value => ConstantKind::Undef,
            b"poison" if is_value => ConstantKind::Poison,
            b"zeroinitializer" if is_value => return Ok(Constant::zero(ty)),
            b"dso_local_equivalent" if ty.is_pointer() => {
                ConstantKind::DsoLocalEquivalent(self.global()?)
            }
            b"no_cfi" if ty.is_pointer() => ConstantKind::NoCfi(self.global()?),
            b"blockaddress" if ty.is_pointer() => ConstantKind::BlockAddress(self.block_address()?),
            b"c" => self.string_constant(ty)?,
            b"splat" if ty.is_vector() => self.splat(ty)?,
            word @ (b"ptrauth" | b"shufflevector" | b"extractvalue") => {
                let word = word.escape_ascii();
                return Err(start.error(format_args!("`{word}` is not supported in a constant")));
            }
            _ => {
                self.cursor = start;
                return self.expression(Some(ty));
            }
        };
        Ok(Constant { ty, kind })
    }

    fn string_constant(&mut self, ty: Type) -> Result<ConstantKind> {
        let start = self.pos;
        let bytes = self.string()?;
        let length = bytes.len() as u64;
        if self.module.types().kind(ty) != (TypeKind::Array { element: Type::I8, length }) {
            let wanted = self.module.type_name(ty);
            let message = format!("the string has type `[{length} x i8]`, not `{wanted}`");
            return Err(self.error_at(start, message));
        }
        Ok(ConstantKind::Data((*bytes).into()))
    }

    fn splat(&mut self, ty: Type) -> Result<ConstantKind> {
        self.expect(b'(')?;
        let lane = self.element(ty, 0)?;
        self.expect(b')')?;
        let lanes = self.module.types().element_count(ty) as usize;
        Ok(ConstantKind::Aggregate(std::iter::repeat_n(lane, lanes).collect()))
    }

    /// Reads the element at `position` of a constant of type `whole`.
    #[inline]
    fn element(&mut self, whole: Type, position: u64) -> Result<Constant> {
        let start = self.pos;
        let ty = self.ty()?;
        if self.module.types().element(whole, position) != Some(ty) {
            let ty = self.module.type_name(ty);
            let whole = self.module.type_name(whole);
            let message = format!("element {position} of `{whole}` cannot have type `{ty}`");
            return Err(self.error_at(start, message));
        }
        self.constant(ty)
    }

    fn aggregate(&mut self, ty: Type) -> Result<ConstantKind> {
        let start = self.pos;
        let types = self.module.types();
        let packed = self.at_packed();
        let close = match (types.kind(ty), self.peek()) {
            (TypeKind::Array { .. }, b'[') => b']',
            (TypeKind::Vector { .. }, b'<') => b'>',
            (TypeKind::Struct(it), b'{') if !it.packed && !it.opaque => b'}',
            (TypeKind::Struct(it), _) if it.packed && packed && self.eat(b'<') => b'}',
            _ => return Err(self.not_of_type(ty)),
        };
        self.advance(1);
        let mut elements = Elements::new(data_width(types, ty));
        self.list(close, |parser| {
            parser.element(ty, elements.count).map(|element| elements.push(element))
        })?;
        if packed {
            self.expect(b'>')?;
        }
        if elements.count != types.element_count(ty) {
            let name = self.module.type_name(ty);
            let wanted = types.element_count(ty);
            let message = format!("`{name}` has {wanted} elements, not {}", elements.count);
            return Err(self.error_at(start, message));
        }
        Ok(elements.finish())
    }

    pub(super) fn block_address_operands(&mut self) -> Result<(GlobalId, Ident<'a>)> {
        self.expect(b'(')?;
        let function = self.global()?;
        self.expect(b',')?;
        let label = self.ident(b'%')?;
        self.expect(b')')?;
        Ok((function, label))
    }

    fn block_address(&mut self) -> Result<BlockAddress> {
        let start = self.pos;
        let (function, name) = self.block_address_operands()?;
        let labels = self.index.labels.get(&function);
        match labels.and_then(|labels| labels.get_index_of(&name.into_owned())) {
            Some(label) => Ok(BlockAddress { function, label: label as u32 }),
            None => Err(self.error_at(start, "`blockaddress` needs a function that has a body")),
        }
    }

    /// Reads an operation on constants, whose result must have the type `wanted` if one is given.
    pub(super) fn expression(&mut self, wanted: Option<Type>) -> Result<Constant> {
        let start = self.pos;
        let mut op = self.expression_head(wanted)?;
        let mut operands = Vec::new();
        let mut result = None;
        if let Op::GetElementPtr { source } = &mut op {
            *source = self.pointee_type()?;
        }
        self.list(b')', |parser| {
            parser.eat_word("inrange");
            operands.push(parser.typed_constant()?);
            if matches!(op, Op::Cast(_)) {
                parser.expect_word("to")?;
                result = Some(parser.ty()?);
            }
            Ok(())
        })?;
        let constant = self.placed(start, self.module.constant_expr(op, result, operands))?;
        if let Some(wanted) = wanted.filter(|&wanted| wanted != constant.ty) {
            let found = self.module.type_name(constant.ty);
            let wanted = self.module.type_name(wanted);
            let message = format!("the expression has type `{found}`, not `{wanted}`");
            return Err(self.error_at(start, message));
        }
        Ok(constant)
    }

    /// Reads an expression up to and including its `(`.
    fn expression_head(&mut self, wanted: Option<Type>) -> Result<Op> {
        let op = if self.eat_word("getelementptr") {
            Op::GetElementPtr { source: Type::I8 }
        } else if self.eat_word("icmp") {
            Op::ICmp(self.keyword("a predicate", IntPredicate::from_name)?)
        } else if self.eat_word("fcmp") {
            Op::FCmp(self.keyword("a predicate", FloatPredicate::from_name)?)
        } else {
            let op = self.eat_keyword(simple_op);
            op.ok_or_else(|| self.not_of_type(wanted.unwrap_or(Type::PTR)))?
        };
        while self.eat_keyword(Flags::from_keyword).is_some() {}
        if self.eat_word("inrange") {
            self.skip_group()?;
        }
        self.expect(b'(').map(|()| op)
    }

    /// Reads the type and the comma that open a `load` or a `getelementptr`. Before LLVM 3.7 there
    /// were none, and the type was that of the pointer's target.
    #[inline]
    pub(super) fn pointee_type(&mut self) -> Result<Type> {
        let start = self.cursor;
        self.pointee = None;
        let ty = self.ty()?;
        if self.eat(b',') {
            return Ok(ty);
        }
        let pointee = self.pointee.filter(|_| ty.is_pointer());
        let pointee = pointee.ok_or_else(|| self.expected("`,`"))?;
        self.cursor = start;
        Ok(pointee)
    }
}

/// The elements of a constant, kept as bytes for as long as they are plain numbers.
struct Elements {
    count: u64,
    /// The size of an element, while they are kept in `bytes`.
    width: Option<usize>,
    bytes: Vec<u8>,
    trees: Vec<Constant>,
}

impl Elements {
    fn new(width: Option<usize>) -> Self {
        Self { count: 0, width, bytes: Vec::new(), trees: Vec::new() }
    }

    #[inline]
    fn push(&mut self, element: Constant) {
        self.count += 1;
        if let Some(width) = self.width {
            if let ConstantKind::Bits(bits) = element.kind {
                return self.bytes.extend_from_slice(&bits.to_le_bytes()[..width]);
            }
            self.trees.extend(Constant::data_elements(element.ty, &self.bytes));
            self.width = None;
        }
        self.trees.push(element);
    }

    fn finish(self) -> ConstantKind {
        match self.width {
            Some(_) => ConstantKind::Data(self.bytes.into()),
            None => ConstantKind::Aggregate(self.trees.into()),
        }
    }
}
