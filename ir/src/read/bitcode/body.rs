//! A function's block of bitcode: the numbering of its values, and what is attached to them.
//!
//! Values are numbered in one sequence: globals, the module's constants, arguments, the function's
//! constants, then each instruction that has a result. An operand is written as its distance back
//! from the instruction's own number, and with its type if it lies ahead.

use super::codes::{attachment, block, inst as code, name};
use super::constants::{self, Entry as Constant};
use super::debug_records::Arguments;
use super::metadata::{Numbering, Table, View};
use super::stream::{Entry, Extent, Fields, Record, Stream, corrupt};
use super::{Index, Span, survey};
use crate::body::{Def, Node};
use crate::debug::RawLocation;
use crate::limits::VALUE_SCALARS;
use crate::module::BodySource;
use crate::read::Lists;
use crate::read::finish::Pending;
use crate::read::number_map::NumberMap;
use crate::read::records::RecordForm;
use crate::support::{self, Kind, check_bundle};
use crate::{
    Block, BlockAddress, Body, CastOp, DebugLoc, Error, Flags, Function, IntRange, MetaId, Module,
    Name, Op, Result, Type, Value, bail,
};

/// What reading a body reuses from the last one.
#[derive(Default)]
pub(in crate::read) struct Buffers {
    record: Record,
    tables: Tables,
}

#[derive(Default)]
struct Tables {
    /// The function's values, by their distance from its first.
    values: NumberMap<Value>,
    constants: Vec<Constant>,
    metadata: Table,
    /// Every instruction in order; `None` for one that was dropped.
    insts: Vec<Option<Value>>,
    /// The numbers of the casts that were dropped, in rising order.
    dropped_casts: Vec<u32>,
}

pub(super) struct BodyReader<'a> {
    pub module: &'a Module,
    pub index: &'a Index,
    pub body: &'a mut Body,
    pub lists: &'a mut Lists,
    pub pending: &'a mut Pending,
    stream: Stream<'a>,
    tables: &'a mut Tables,
    span: &'a Span,
    pub numbering: Numbering,
    /// The numbers of the first argument, and of the next result.
    first: u32,
    pub next: u32,
    /// How many values have been used but not defined.
    promised: u32,
    /// The block that is being filled.
    block: u32,
    location: Option<DebugLoc>,
    /// The call of a debug intrinsic that waits for its location, and its position in `insts`.
    intrinsic: Option<(usize, RecordForm, Arguments)>,
    /// The refusal of an operand bundle that waits for its call.
    pub bad_bundle: Option<Error>,
    has_address_users: bool,
}

/// Reads the definition at `span` into `body`, which has only its arguments.
pub(in crate::read) fn read_body(
    module: &Module,
    bytes: &[u8],
    index: &Index,
    span: &Span,
    body: &mut Body,
    buffers: &mut crate::read::Buffers,
) -> Result<()> {
    let Buffers { record, tables } = &mut buffers.bitcode;
    // A value takes a few bits, where in text it takes a line.
    tables.values.reset(span.extent.bytes() * 16);
    tables.constants.clear();
    tables.metadata.clear();
    tables.insts.clear();
    tables.dropped_casts.clear();
    for argument in body.args() {
        tables.values.insert(argument.0, argument);
    }
    let first = index.values.len() as u32;
    let base = span.metadata_base.unwrap_or(index.metadata.len());
    if module.keeps_alias_tags {
        let shared = index.shared_metadata.min(index.metadata.len());
        buffers.lists.alias_tags.retain(|node, _| node.0 < shared);
    }
    let mut reader = BodyReader {
        module,
        index,
        next: first + body.args().len() as u32,
        body,
        lists: &mut buffers.lists,
        pending: &mut buffers.pending,
        stream: index.stream(bytes),
        tables,
        span,
        numbering: Numbering { shared: index.shared_metadata, base },
        first,
        promised: 0,
        block: 0,
        location: None,
        intrinsic: None,
        bad_bundle: None,
        has_address_users: false,
    };
    reader
        .entries(record)
        .and_then(|()| reader.finish())
        .map_err(|error| error.at(span.extent.place()))
}

/// The block as a whole.
impl BodyReader<'_> {
    fn entries(&mut self, record: &mut Record) -> Result<()> {
        let mut block = self.stream.open(self.span.extent);
        loop {
            match block.next(record)? {
                Entry::End => return Ok(()),
                Entry::Record => self.record(record).map_err(|error| error.at(block.place()))?,
                Entry::Block(extent) => self.inner_block(extent, record)?,
            }
        }
    }

    fn inner_block(&mut self, extent: Extent, record: &mut Record) -> Result<()> {
        let stream = self.stream;
        match extent.id {
            block::CONSTANTS if !self.tables.insts.is_empty() => {
                Err(corrupt("constants come too late"))
            }
            block::CONSTANTS => {
                let module = self.module;
                let index = self.index;
                let first = self.first_constant() as usize;
                let entries = &mut self.tables.constants;
                let global_count = module.global_count();
                constants::Reader { module, index, first, entries, global_count }
                    .read(stream, extent, record)?;
                self.next = self.first_constant() + self.tables.constants.len() as u32;
                Ok(())
            }
            block::METADATA if self.span.metadata_base.is_none() => {
                self.tables.metadata.read(stream, extent, record, self.numbering).map(drop)
            }
            block::ATTACHMENTS => {
                stream.records(extent, record, |record| self.attachments(record.fields()))
            }
            block::NAMES => stream.records(extent, record, |record| self.name(record)),
            _ => Ok(()),
        }
    }

    #[inline]
    fn record(&mut self, record: &Record) -> Result<()> {
        let mut fields = record.fields();
        match record.code {
            code::BLOCK_COUNT => {
                // Each block takes at least the four bits of its terminator.
                let count = fields.next()?;
                if count > self.span.extent.bytes() as u64 * 2 || self.body.block_count() > 0 {
                    return Err(corrupt("the number of blocks is wrong"));
                }
                for _ in 0..count {
                    _ = self.body.add_block();
                }
            }
            code::LOCATION | code::SAME_LOCATION => self.locate(record.code, fields)?,
            code::FIRST_DEBUG..=code::LAST_DEBUG if self.span.metadata_base.is_none() => {}
            code::FIRST_DEBUG..=code::LAST_DEBUG => {
                let last = self.tables.insts.last().copied().flatten();
                self.debug_record(record.code, fields, last)?
            }
            code::BUNDLE => {
                let tag = self.index.bundle_tags.get(fields.next()? as usize);
                let refusal = check_bundle(tag.map_or("", String::as_str)).err();
                self.bad_bundle = self.bad_bundle.take().or(refusal);
            }
            code::ADDRESS_USERS => self.has_address_users = true,
            code => {
                let inst = self.instruction(code, &mut fields)?;
                let placed = inst.map(|inst| self.place(inst)).transpose()?;
                self.tables.insts.push(placed.flatten());
            }
        }
        Ok(())
    }

    /// Numbers the newest value and appends it to the current block, unless it does nothing.
    #[inline(always)]
    fn place(&mut self, mut inst: Value) -> Result<Option<Value>> {
        let block = self.current_block()?;
        let &Node { ref def, ty, .. } = self.body.node(inst);
        let ends_block = matches!(def, Def::Inst(op) if op.is_terminator());
        if matches!(def, Def::Inst(Op::Cast(CastOp::Bitcast)))
            && let Some(same) = self.body.cast_to_own_type(inst)
            && self.tables.values.get(self.next - self.first).is_none()
        {
            self.body.nodes.pop();
            self.tables.dropped_casts.push(self.next);
            return self.define(same).map(|_| None);
        }
        if ty != Type::VOID {
            inst = self.define(inst)?;
        }
        self.pending.place(self.body, block, inst);
        self.block += u32::from(ends_block);
        Ok(Some(inst))
    }

    /// Gives the newest value the next number. Returns the id that it has from now on.
    #[inline(always)]
    fn define(&mut self, value: Value) -> Result<Value> {
        let position = self.next - self.first;
        self.next += 1;
        let Some(promised) = self.tables.values.insert(position, value) else { return Ok(value) };
        if self.body.ty(promised) != self.body.ty(value) {
            return Err(corrupt("a value was used with another type"));
        }
        self.body.keep_promise(promised);
        self.tables.values.insert(position, promised);
        self.promised -= 1;
        Ok(promised)
    }

    fn finish(&mut self) -> Result<()> {
        if self.promised > 0 || self.block as usize != self.body.block_count() {
            return Err(corrupt("a value or a block is never defined"));
        }
        self.resolve_debug_operands()?;
        self.taken_addresses()
    }

    /// Finds the blocks that a constant anywhere in the module names.
    fn taken_addresses(&mut self) -> Result<()> {
        let index = self.index;
        let function = self.body.function();
        let own = self.tables.constants.iter().filter_map(Constant::block_address);
        for address in own.clone() {
            if !self.module.global(address.function).function().is_some_and(Function::has_body) {
                bail!("`blockaddress` needs a function that has a body");
            }
            if address.function != function && !self.is_expected(address)? {
                bail!("`blockaddress` names a function that does not list its users");
            }
        }
        let mut labels: Vec<u32> =
            own.filter(|it| it.function == function).map(|it| it.label).collect();
        labels.extend(index.labels.get(&function).into_iter().flatten());
        if self.has_address_users || !index.lists_address_users {
            let survey = || survey::labels_in_bodies(self.module, index, self.stream.bytes);
            let all = index.labels_in_bodies.get_or_init(survey).as_ref().map_err(Clone::clone)?;
            labels.extend(all.get(&function).into_iter().flatten());
        }
        labels.sort_unstable();
        labels.dedup();
        for label in labels {
            let block = self.target(label.into())?;
            self.body.address_taken.push((BlockAddress { function, label }, block));
        }
        Ok(())
    }

    /// Whether the function that has the block will know that its address is taken.
    fn is_expected(&self, BlockAddress { function, label }: BlockAddress) -> Result<bool> {
        let index = self.index;
        let source = self.module.global(function).function().map(|it| &it.body);
        if !index.lists_address_users || !matches!(source, Some(BodySource::Bitcode(_))) {
            return Ok(true);
        }
        let survey = || survey::with_address_users(self.module, index, self.stream.bytes);
        let all = index.with_address_users.get_or_init(survey).as_ref().map_err(Clone::clone)?;
        Ok(all.binary_search_by_key(&function.index(), |it| it.index()).is_ok()
            || index.labels.get(&function).is_some_and(|labels| labels.contains(&label)))
    }
}

/// Operands.
impl BodyReader<'_> {
    fn first_constant(&self) -> u32 {
        self.first + self.body.args().len() as u32
    }

    #[inline]
    pub fn target(&self, number: u64) -> Result<Block> {
        match number < self.body.block_count() as u64 {
            true => Ok(Block(number as u32)),
            false => Err(corrupt("a block is not defined")),
        }
    }

    /// The block that is being filled.
    #[inline]
    pub fn current_block(&self) -> Result<Block> {
        self.target(self.block.into())
    }

    /// The function's own value with this number, if it has been made.
    #[inline(always)]
    pub fn defined(&self, number: u32) -> Option<Value> {
        self.tables.values.get(number.checked_sub(self.first)?)
    }

    /// Takes an operand, and its type if it lies ahead.
    #[inline(always)]
    pub fn typed_value(&mut self, fields: &mut Fields<'_>) -> Result<Value> {
        let number = self.next.wrapping_sub(fields.next()? as u32);
        let ty = if number >= self.next { self.index.ty(fields.next()?)? } else { Type::VOID };
        self.numbered(number, ty)
    }

    /// Takes an operand whose type is known.
    #[inline(always)]
    pub fn value(&mut self, fields: &mut Fields<'_>, ty: Type) -> Result<Value> {
        self.numbered(self.next.wrapping_sub(fields.next()? as u32), ty)
    }

    /// The value with this number. `ty` is its type if it lies ahead.
    #[inline(always)]
    pub fn numbered(&mut self, number: u32, ty: Type) -> Result<Value> {
        self.defined(number).map_or_else(|| self.make_value(number, ty), Ok)
    }

    fn make_value(&mut self, number: u32, ty: Type) -> Result<Value> {
        let value = match constant_entry(self.index, self.tables, self.first_constant(), number) {
            Some(Constant::Asm(asm)) => return Ok(self.body.const_asm((**asm).clone())),
            Some(Constant::Constant(tree)) => {
                if self.module.types().scalars(tree.constant.ty) > 2 * VALUE_SCALARS {
                    return Err(crate::types::checked::too_many_scalars());
                }
                let value = self.pending.lower(self.module, self.body, &tree.constant);
                // Instructions that compute a constant are made again for each use.
                if number < self.first || !self.body.is_constant(value) {
                    return Ok(value);
                }
                value
            }
            _ if number >= self.next && ty != Type::VOID => {
                self.promised += 1;
                self.body.promise(ty)
            }
            _ => return Err(corrupt("a value is not defined")),
        };
        self.tables.values.insert(number - self.first, value);
        Ok(value)
    }

    /// The constant with this number, as a tree.
    pub fn constant(&self, number: u32) -> Option<&crate::Constant> {
        constant_entry(self.index, self.tables, self.first_constant(), number)?.constant()
    }
}

#[inline]
fn constant_entry<'a>(
    index: &'a Index,
    tables: &'a Tables,
    first_own: u32,
    number: u32,
) -> Option<&'a Constant> {
    index
        .values
        .get(number as usize)
        .or_else(|| tables.constants.get(number.checked_sub(first_own)? as usize))
}

/// Metadata and names.
impl<'a> BodyReader<'a> {
    /// All the metadata of a module that has debug information.
    pub fn shared_view(&self) -> View<'a> {
        View { bytes: self.stream.bytes, module: &self.index.metadata, own: None }
    }

    pub fn view(&self) -> View<'_> {
        View {
            bytes: self.stream.bytes,
            module: &self.index.metadata,
            own: Some(&self.tables.metadata),
        }
    }

    fn locate(&mut self, code: u32, mut fields: Fields<'_>) -> Result<()> {
        // Without a compile unit there is no debug information to point into.
        if self.span.metadata_base.is_none() {
            return Ok(());
        }
        if code == code::LOCATION {
            let [line, column, scope, inlined_at] = fields.array()?;
            let [scope, inlined_at] = [scope, inlined_at].map(|node| self.numbering.optional(node));
            self.location = DebugLoc::local(self.body.locations.len());
            self.body.locations.push(RawLocation {
                line: line as u32,
                column: column as u32,
                scope,
                inlined_at: inlined_at.map(DebugLoc::node),
            });
        }
        if let Some(&Some(inst)) = self.tables.insts.last() {
            self.body.set_debug_loc(inst, self.location);
        } else if let Some((position, form, arguments)) = self.intrinsic.take()
            && let Some(loc) = self.location.filter(|_| position + 1 == self.tables.insts.len())
        {
            self.debug_intrinsic(form, arguments, loc)?;
        }
        Ok(())
    }

    /// Notes that the instruction being read is a call of a debug intrinsic.
    pub fn note_debug_intrinsic(&mut self, form: RecordForm, arguments: Arguments) {
        self.intrinsic = Some((self.tables.insts.len(), form, arguments));
    }

    fn attachments(&mut self, fields: Fields<'_>) -> Result<()> {
        // An even length marks the function's own attachments.
        let Some((&position, pairs)) =
            fields.0.split_first().filter(|(_, rest)| rest.len() % 2 == 0)
        else {
            return self.function_attachments(fields.0.as_chunks().0);
        };
        let inst = self.tables.insts.get(position as usize);
        let Some(inst) = *inst.ok_or_else(|| corrupt("metadata is attached to no instruction"))?
        else {
            return Ok(());
        };
        for &[kind, node] in pairs.as_chunks().0 {
            let flags = self.body.flags(inst);
            match kind as u32 {
                attachment::PROFILE => self.branch_weights(inst, self.numbering.id(node)),
                attachment::RANGE => self.range(inst, self.numbering.id(node)),
                attachment::INVARIANT_LOAD => self.body.set_flags(inst, flags | Flags::INVARIANT),
                attachment::NONTEMPORAL => self.body.set_flags(inst, flags | Flags::NONTEMPORAL),
                attachment::UNPREDICTABLE => {
                    self.body.set_flags(inst, flags | Flags::UNPREDICTABLE)
                }
                attachment::ALIAS_TYPE if self.module.keeps_alias_tags => {
                    self.alias_tag(inst, node)
                }
                attachment::ALIAS_TYPE => {}
                _ => match self.index.metadata_kind(kind) {
                    b"DIAssignID" if self.span.metadata_base.is_some() => {
                        self.body.debug.assign_ids.insert(inst, self.numbering.id(node));
                    }
                    kind => support::check(Kind::Metadata, kind)?,
                },
            }
        }
        Ok(())
    }

    fn function_attachments(&mut self, pairs: &[[u64; 2]]) -> Result<()> {
        for &[kind, node] in pairs {
            let kind = self.index.metadata_kind(kind);
            support::check_function_attachment(kind)?;
            if kind == b"func_sanitize" {
                let words = self.constants_of(self.numbering.id(node));
                let words: Option<_> = words.map(|word| word.cloned()).collect();
                let words = words.ok_or_else(|| corrupt("`!func_sanitize` is malformed"))?;
                self.body.func_sanitize = words;
            }
        }
        Ok(())
    }

    /// The constant that each element of a tuple is.
    fn constants_of(&self, node: MetaId) -> impl Iterator<Item = Option<&crate::Constant>> {
        self.view().elements(node).map(|element| self.constant(self.view().value(element?)?))
    }

    fn alias_tag(&mut self, inst: Value, number: u64) {
        use crate::alias_tag::Element;
        let node = self.numbering.id(number);
        let tag = self.lists.alias_tags.get(&node).copied().unwrap_or_else(|| {
            let view = self.view();
            let element = |id: Option<MetaId>| {
                let number = || self.constant(view.value(id?)?)?.bits().map(Element::Number);
                let string = || view.string(id?).map(|text| Element::String(text.into()));
                number().or_else(string).or(id.map(Element::Node)).unwrap_or(Element::Other)
            };
            self.module.alias_tag(node, |node| view.elements(node).map(element).collect())
        });
        self.lists.alias_tags.insert(node, tag);
        self.body.set_alias_tag(inst, tag);
    }

    fn branch_weights(&mut self, inst: Value, node: MetaId) {
        if self.view().first_string(node) == Some(b"branch_weights") {
            let weights = self.constants_of(node).filter_map(|constant| constant?.bits());
            let weights: smallvec::SmallVec<[u32; 4]> =
                weights.map(|it| it.min(u32::MAX.into()) as u32).collect();
            self.body.set_branch_weights(inst, &weights);
        }
    }

    fn range(&mut self, inst: Value, node: MetaId) {
        let ty = self.body.ty(inst);
        let bounds = self.constants_of(node).map(|bound| bound.filter(|it| it.ty == ty)?.bits());
        if let Some(range) = IntRange::covering(ty, &bounds.collect::<smallvec::SmallVec<[_; 4]>>())
        {
            self.body.set_range(inst, range);
        }
    }

    fn name(&mut self, record: &Record) -> Result<()> {
        let mut fields = record.fields();
        let number = fields.next()?;
        let text = fields.name()?;
        match (record.code, self.defined(number as u32)) {
            (name::BLOCK, _) => self.body.set_block_name(self.target(number)?, Name::Text(&text)),
            // A cast that was dropped shares its operand's value, which has a name of its own.
            (name::VALUE, Some(value))
                if self.tables.dropped_casts.binary_search(&(number as u32)).is_err() =>
            {
                self.body.set_name(value, Name::Text(&text))
            }
            _ => {}
        }
        Ok(())
    }
}
