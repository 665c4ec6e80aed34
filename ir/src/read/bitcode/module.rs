//! Reading a module's bitcode: finding its blocks, then reading each table after those it needs.

use rustc_hash::FxHashMap;

use super::codes::{block, identification, module as code};
use super::constants::{self, Entry as Value};
use super::debug_nodes::{Decoder, locate_node};
use super::globals::{Draft, Tables};
use super::metadata::{GlobalAttachment, Named, Numbering, View};
use super::stream::{BlockInfo, Entry, Extent, Fields, Record, Stream, corrupt};
use super::{Index, Span, attrs, decode, survey, types};
use crate::debug::GlobalVariable;
use crate::module::BodySource;
use crate::support::{self, Kind};
use crate::{
    Comdat, ComdatKind, Constant, ConstantKind, DataLayout, Error, FlagValue, GlobalId, GlobalKind,
    MetaId, Module, ModuleFlag, Place, Result, Type, bail,
};

const MAGIC: &[u8] = b"BC\xc0\xde";
/// Opens the header that Apple's tools put before the stream.
const WRAPPER_MAGIC: &[u8] = b"\xde\xc0\x17\x0b";

pub(in crate::read) fn is_bitcode(bytes: &[u8]) -> bool {
    bytes.starts_with(MAGIC) || bytes.starts_with(WRAPPER_MAGIC)
}

/// Fills an empty module from `bytes`.
pub(in crate::read) fn read_module(module: &mut Module, bytes: &[u8]) -> Result<Index> {
    let file = File::read(bytes)?;
    let mut reader =
        Reader { module, bytes, index: Index::default(), blocks: Vec::new(), records: Vec::new() };
    let version = file.major_version();
    reader.index.lists_address_users = version.is_some_and(|major| major >= 15);
    reader.read(&file).map_err(|error| match version {
        Some(14..=22) | None => error,
        Some(major) => {
            error.with_note(format!("LLVM {major} wrote it; versions 14 to 22 are supported"))
        }
    })?;
    Ok(reader.index)
}

/// The top level of the stream.
struct File<'a> {
    module: Extent,
    producer: String,
    /// The names of globals, end to end.
    strings: &'a [u8],
}

impl<'a> File<'a> {
    fn read(bytes: &'a [u8]) -> Result<Self> {
        let info = BlockInfo::default();
        let stream = Stream { bytes, info: &info };
        let mut record = Record::default();
        let mut top = stream.open(Extent::top_level(Self::stream_range(bytes)?));
        let mut module = None;
        let mut strings = None;
        let mut producer = String::new();
        while !top.is_exhausted() {
            let Entry::Block(extent) = top.next(&mut record)? else { break };
            match extent.id {
                block::MODULE if module.is_some() => {
                    bail!("the bitcode holds more than one module")
                }
                block::MODULE => module = Some(extent),
                block::STRINGS => stream.records(extent, &mut record, |record| {
                    strings = bytes.get(record.blob.clone());
                    Ok(())
                })?,
                block::IDENTIFICATION => stream.records(extent, &mut record, |record| {
                    match record.code {
                        identification::PRODUCER => producer = record.fields().unicode(),
                        identification::EPOCH if record.fields().or_zero() != 0 => {
                            bail!("the bitcode is of a later, incompatible format")
                        }
                        _ => {}
                    }
                    Ok(())
                })?,
                _ => {}
            }
        }
        let lacks = || {
            Error::new("the bitcode is cut short: it lacks its module or its names").at(top.place())
        };
        let (module, strings) = module.zip(strings).ok_or_else(lacks)?;
        Ok(Self { module, producer, strings })
    }

    /// The bytes that hold the blocks.
    fn stream_range(bytes: &[u8]) -> Result<std::ops::Range<usize>> {
        let word = |at: usize| Some(u32::from_le_bytes(*bytes.get(at..)?.first_chunk()?) as usize);
        let range = match bytes.starts_with(WRAPPER_MAGIC) {
            true => word(8).zip(word(12)).map(|(start, length)| start..start + length),
            false => Some(0..bytes.len()),
        };
        let is_stream = |range: &std::ops::Range<usize>| {
            bytes.get(range.clone()).is_some_and(|it| it.starts_with(MAGIC))
        };
        let range = range.filter(is_stream).ok_or_else(|| corrupt("its wrapper is malformed"))?;
        Ok(range.start + MAGIC.len()..range.end)
    }

    fn major_version(&self) -> Option<u32> {
        self.producer.strip_prefix("LLVM")?.split('.').next()?.parse().ok()
    }

    /// Takes the offset and the length of a name.
    fn name(&self, fields: &mut Fields<'_>) -> Result<&'a [u8]> {
        let [start, length] = fields.array()?.map(|number| number as usize);
        let name = self.strings.get(start..).and_then(|rest| rest.get(..length));
        name.filter(|name| !name.contains(&0)).ok_or_else(|| corrupt("a name is malformed"))
    }
}

struct Reader<'a> {
    module: &'a mut Module,
    bytes: &'a [u8],
    index: Index,
    /// The blocks and the records directly inside the module.
    blocks: Vec<Extent>,
    records: Vec<(Place, Record)>,
}

impl Reader<'_> {
    fn read(&mut self, file: &File<'_>) -> Result<()> {
        self.gather(file.module)?;
        let sections = self.header(file)?;
        if let Some(extent) = self.block(block::INFO) {
            self.index.info = self.index.stream(self.bytes).block_info(extent)?;
        }
        if let Some(extent) = self.block(block::TYPES) {
            self.index.types =
                types::read(self.index.stream(self.bytes), extent, self.module.types())?;
        }
        let attr_blocks =
            [block::ATTRIBUTE_GROUPS, block::ATTRIBUTE_LISTS].map(|id| self.block(id));
        self.index.attr_lists =
            attrs::read(self.index.stream(self.bytes), attr_blocks, self.module, &self.index)?;
        let drafts = self.drafts(file, &sections)?;
        self.constants(&drafts)?;
        self.globals(drafts).map_err(|error| error.at(file.module.place()))?;
        self.metadata_kinds()?;
        self.metadata().map_err(|error| error.at(file.module.place()))?;
        self.bundle_tags()?;
        survey::debug_info(self.module, &mut self.index, self.bytes)
    }

    fn gather(&mut self, extent: Extent) -> Result<()> {
        let mut block = self.index.stream(self.bytes).open(extent);
        loop {
            let place = block.place();
            let mut record = Record::default();
            match block.next(&mut record)? {
                Entry::End => return Ok(()),
                Entry::Record => self.records.push((place, record)),
                Entry::Block(extent) => self.blocks.push(extent),
            }
        }
    }

    fn blocks(&self, id: u32) -> impl Iterator<Item = Extent> {
        self.blocks.iter().copied().filter(move |extent| extent.id == id)
    }

    fn block(&self, id: u32) -> Option<Extent> {
        self.blocks(id).next()
    }

    /// Reads the records that refer to no table, and returns the names of sections.
    fn header(&mut self, file: &File<'_>) -> Result<Vec<Box<[u8]>>> {
        let module = &mut *self.module;
        let mut sections = Vec::new();
        let mut read = |code, mut fields: Fields<'_>| {
            match code {
                code::VERSION if fields.0 != [2] => {
                    bail!("the bitcode is of a format that is too old")
                }
                code::TRIPLE => module.triple = fields.unicode(),
                code::DATA_LAYOUT => module.set_data_layout(DataLayout::parse(&fields.unicode())?),
                code::SOURCE_FILENAME => module.source_filename = fields.bytes(),
                code::ASM => module.asm = fields.bytes(),
                code::SECTION => sections.push(fields.bytes().into()),
                code::COMDAT => {
                    let name = file.name(&mut fields)?.into();
                    let kind = decode::choose(
                        ComdatKind::ALL,
                        fields.next()?.wrapping_sub(1),
                        "a comdat is unknown",
                    )?;
                    module.add_comdat(Comdat { name, kind });
                }
                _ => {}
            }
            Ok(())
        };
        for (place, record) in &self.records {
            read(record.code, record.fields()).map_err(|error| error.at(*place))?;
        }
        Ok(sections)
    }

    fn drafts(&self, file: &File<'_>, sections: &[Box<[u8]>]) -> Result<Vec<Draft>> {
        let tables = Tables { module: self.module, index: &self.index, sections };
        let is_global =
            |code| matches!(code, code::VARIABLE | code::FUNCTION | code::ALIAS | code::IFUNC);
        let draft = |(place, record): &(Place, Record)| {
            let mut fields = record.fields();
            let draft =
                file.name(&mut fields).and_then(|name| tables.draft(record.code, name, fields));
            draft.map_err(|error| error.at(*place))
        };
        self.records.iter().filter(|(_, record)| is_global(record.code)).map(draft).collect()
    }

    fn constants(&mut self, drafts: &[Draft]) -> Result<()> {
        let address = |(position, draft): (usize, &Draft)| {
            let kind = ConstantKind::Global(GlobalId::from_index(position));
            Value::from(Constant { ty: Type::pointer(draft.global.address_space), kind })
        };
        let mut values = drafts.iter().enumerate().map(address).collect();
        let module = &*self.module;
        let index = &self.index;
        let mut reader = constants::Reader {
            module,
            index,
            first: 0,
            entries: &mut values,
            global_count: drafts.len(),
        };
        for extent in self.blocks(block::CONSTANTS) {
            reader.read(index.stream(self.bytes), extent, &mut Record::default())?;
        }
        for address in values.iter().filter_map(Value::block_address) {
            if !drafts[address.function.index()].has_body {
                bail!("`blockaddress` needs a function that has a body");
            }
            self.index.labels.entry(address.function).or_default().push(address.label);
        }
        self.index.values = values;
        Ok(())
    }

    /// Adds the globals. Bodies come in the order of the functions that have one.
    fn globals(&mut self, drafts: Vec<Draft>) -> Result<()> {
        let module = &mut *self.module;
        module.names.reserve(drafts.len());
        for (position, draft) in
            drafts.iter().enumerate().filter(|(_, it)| !it.global.name.is_empty())
        {
            if module
                .names
                .insert(draft.global.name.clone(), GlobalId::from_index(position))
                .is_some()
            {
                bail!("`@{}` is defined twice", draft.global.display_name());
            }
        }
        let mut bodies = self.blocks.iter().filter(|extent| extent.id == block::FUNCTION);
        for draft in drafts {
            let has_body = draft.has_body;
            let mut global = draft.finish(module, &self.index.values)?;
            if let Some(function) = global.function_mut().filter(|_| has_body) {
                let &extent =
                    bodies.next().ok_or_else(|| corrupt("a function's body is missing"))?;
                function.body = BodySource::Bitcode(Span { extent, metadata_base: None });
            }
            if global.name.is_empty() {
                module.add_global(global)?;
            } else {
                module.push_named(global);
            }
        }
        bodies.next().map_or(Ok(()), |_| Err(corrupt("a body belongs to no function")))
    }

    fn metadata(&mut self) -> Result<()> {
        let mut table = std::mem::take(&mut self.index.metadata);
        let mut named = Vec::new();
        let mut attachments = Vec::new();
        for extent in self.blocks(block::METADATA) {
            let stream = self.index.stream(self.bytes);
            let roots = table.read(stream, extent, &mut Record::default(), Numbering::MODULE)?;
            named.extend(roots.named);
            attachments.extend(roots.attachments);
        }
        let view = View { bytes: self.bytes, module: &table, own: None };
        for attachment in attachments {
            self.attach(view, attachment)?;
        }
        for Named { name, nodes } in named {
            support::check(Kind::NamedMetadata, &name)?;
            let nodes = nodes.into_iter();
            match &*name {
                b"llvm.module.flags" => self
                    .module
                    .flags
                    .extend(nodes.filter_map(|node| module_flag(view, &self.index.values, node))),
                b"llvm.ident"
                | b"llvm.commandline"
                | b"llvm.dependent-libraries"
                | b"llvm.linker.options" => {
                    for node in nodes {
                        let strings = view.elements(node).filter_map(|id| view.string(id?));
                        self.module.add_named_strings(&name, strings.map(<[u8]>::to_vec).collect());
                    }
                }
                b"llvm.dbg.cu" => self.module.compile_units.extend(nodes),
                _ => {}
            }
        }
        self.index.shared_metadata = table.len();
        self.index.metadata = table;
        Ok(())
    }

    fn attach(&mut self, view: View<'_>, attachment: GlobalAttachment) -> Result<()> {
        let first = || {
            let number = view.value(view.elements(attachment.node).next()??)?;
            self.module.global_offset(self.index.values.get(number as usize)?.constant()?)
        };
        let first = first().map(|(id, _)| id);
        let Some(global) = self.module.globals.get_mut(attachment.global as usize) else {
            return Err(corrupt("metadata is attached to no global"));
        };
        let kind = self.index.metadata_kind(attachment.kind);
        let allowed = match global.function() {
            Some(_) => support::check_function_attachment(kind),
            None => support::check(Kind::Metadata, kind),
        };
        allowed.map_err(|error| error.with_note(format!("`@{}` has it", global.display_name())))?;
        match (kind, &mut global.kind) {
            (b"associated", GlobalKind::Variable(variable)) => variable.associated = first,
            (b"dbg", GlobalKind::Variable(_)) => {
                let decoder = Decoder { view, index: &self.index };
                let error = |id, why: &str| locate_node(id, corrupt(why));
                let decode = |id| decoder.node(id);
                global.debug.push(GlobalVariable::decode(attachment.node, decode, error)?);
            }
            (b"exclude", GlobalKind::Variable(variable)) => variable.excluded = true,
            _ => {}
        }
        Ok(())
    }

    fn metadata_kinds(&mut self) -> Result<()> {
        let Some(extent) = self.block(block::METADATA_KINDS) else { return Ok(()) };
        let mut kinds = FxHashMap::default();
        self.index.stream(self.bytes).records(extent, &mut Record::default(), |record| {
            let mut fields = record.fields();
            kinds.insert(fields.next()?, fields.bytes());
            Ok(())
        })?;
        self.index.metadata_kinds = kinds;
        Ok(())
    }

    fn bundle_tags(&mut self) -> Result<()> {
        let Some(extent) = self.block(block::BUNDLE_TAGS) else { return Ok(()) };
        let mut tags = Vec::new();
        self.index.stream(self.bytes).records(extent, &mut Record::default(), |record| {
            tags.push(record.fields().unicode());
            Ok(())
        })?;
        self.index.bundle_tags = tags;
        Ok(())
    }
}

/// The flag that `node` is, if its value is of a kind that modules keep.
fn module_flag(view: View<'_>, values: &[Value], node: MetaId) -> Option<ModuleFlag> {
    let unicode = |id: MetaId| Some(String::from_utf8_lossy(view.string(id)?).into_owned());
    let number = |id: MetaId| values.get(view.value(id)? as usize)?.constant()?.flag_value();
    let strings = |id: MetaId| {
        let list: Vec<String> =
            view.elements(id).map(|element| unicode(element?)).collect::<Option<_>>()?;
        (!list.is_empty()).then_some(FlagValue::Strings(list))
    };
    let mut elements = view.elements(node);
    let FlagValue::Int(behavior) = number(elements.next()??)? else { return None };
    let key = unicode(elements.next()??)?;
    let value = elements.next()??;
    let value = number(value)
        .or_else(|| unicode(value).map(FlagValue::String))
        .or_else(|| strings(value))?;
    Some(ModuleFlag { behavior: behavior as u32, key, value })
}
