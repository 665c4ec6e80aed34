//! Reading a module from text or bitcode. Everything outside function bodies is read at once; a
//! body is only located, and is read when a thread asks for it.

pub(crate) mod bitcode;
mod finish;
mod lower;
mod number_map;
mod records;
pub(crate) mod text;
mod upgrade;

use crate::debug::{DebugNode, RawLocation};
use crate::module::BodySource;
use crate::{Block, Body, Error, GlobalId, MetaId, Module, Op, Result, Type, Value, bail, limits};

/// The input that a module was read from, and what is needed to read more of it.
pub(crate) struct Source {
    bytes: Box<dyn AsRef<[u8]> + Send + Sync>,
    index: Index,
}

enum Index {
    Text(text::Index),
    Bitcode(bitcode::Index),
}

impl Source {
    fn bytes(&self) -> &[u8] {
        (*self.bytes).as_ref()
    }

    /// Decodes a debug node that was only indexed.
    pub fn debug_node<'a>(&'a self, module: &'a Module, id: MetaId) -> Result<DebugNode<'a>> {
        match &self.index {
            Index::Text(index) => text::debug_node(module, self.bytes(), index, id),
            Index::Bitcode(index) => bitcode::debug_node(self.bytes(), index, id),
        }
    }

    /// Decodes a location quickly, if it is in the usual form of text.
    #[inline]
    pub fn plain_location(&self, id: MetaId) -> Option<RawLocation> {
        let Index::Text(index) = &self.index else { return None };
        text::plain_location(self.bytes(), index, id)
    }

    /// Gives `error` the place of a node.
    pub fn locate_node(&self, id: MetaId, error: Error) -> Error {
        match &self.index {
            Index::Text(_) => text::locate_node(self.bytes(), id, error),
            Index::Bitcode(_) => bitcode::locate_node(id, error),
        }
    }
}

/// The buffers that reading and verifying reuse from one body to the next.
#[derive(Default)]
pub(crate) struct Buffers {
    names: text::Names,
    bitcode: bitcode::Buffers,
    lists: Lists,
    pending: finish::Pending,
    verifier: crate::verify::Buffers,
}

/// The lists of the instruction being read. They cannot grow in the body's pools, because reading a
/// constant may add to those.
#[derive(Default)]
struct Lists {
    operands: Vec<Value>,
    targets: Vec<Block>,
    numbers: Vec<u32>,
    /// The `!tbaa` nodes that have been decoded. Those of a function's own last only for its body.
    alias_tags: rustc_hash::FxHashMap<MetaId, crate::alias_tag::AliasTag>,
}

impl Lists {
    #[inline]
    fn clear(&mut self) {
        self.operands.clear();
        self.targets.clear();
    }

    /// Makes an instruction of the operands and targets that have been gathered.
    #[inline]
    fn create(&self, body: &mut Body, op: Op, ty: Type) -> Value {
        body.create(op, ty, &self.operands, &self.targets)
    }
}

/// Keeps [`Buffers`] with a body without making them part of its value.
#[derive(Default)]
pub(crate) struct Scratch(Option<Box<Buffers>>);

impl Scratch {
    pub fn verifier(&mut self) -> Option<&mut crate::verify::Buffers> {
        Some(&mut self.0.as_mut()?.verifier)
    }
}

impl Clone for Scratch {
    fn clone(&self) -> Self {
        Self(None)
    }
}

impl std::fmt::Debug for Scratch {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("..")
    }
}

impl Module {
    /// Reads and verifies text or bitcode, all but the bodies; see [`Module::read_body`].
    ///
    /// ```
    /// # use dagsmith_ir::{Body, Module};
    /// let module = Module::read("define i32 @next(i32 %x) { %y = add i32 %x, 1  ret i32 %y }")?;
    /// let mut body = Body::new();
    /// for function in module.definitions() {
    ///     module.read_body(function, &mut body)?;
    ///     assert_eq!(body.all_insts().count(), 2);
    /// }
    /// # Ok::<(), dagsmith_ir::Error>(())
    /// ```
    pub fn read(source: impl AsRef<[u8]> + Send + Sync + 'static) -> Result<Self> {
        let bytes = source.as_ref();
        if bytes.len() > limits::INPUT_BYTES {
            bail!("the input is larger than the limit of {} bytes", limits::INPUT_BYTES);
        }
        let mut module = Self::new();
        let index = match bitcode::is_bitcode(bytes) {
            true => Index::Bitcode(bitcode::read_module(&mut module, bytes)?),
            false => Index::Text(text::read_module(&mut module, bytes)?),
        };
        module.source = Some(Source { bytes: Box::new(source), index });
        upgrade::declarations(&mut module);
        module.verify_globals()?;
        Ok(module)
    }

    /// Reads and verifies the body of `function` into `body`, whose buffers are reused.
    pub fn read_body(&self, function: GlobalId, body: &mut Body) -> Result<()> {
        let mut buffers = body.scratch.0.take().unwrap_or_default();
        let result = self.fill_body(function, body, &mut buffers);
        body.scratch.0 = Some(buffers);
        result.map_err(|error| error.in_function(self.global(function).name()))
    }

    fn fill_body(&self, function: GlobalId, body: &mut Body, buffers: &mut Buffers) -> Result<()> {
        let stored = self.global(function).function().map(|function| &function.body);
        buffers.pending.clear();
        if stored.is_some() {
            // Growing would copy what is about to be overwritten.
            let expected = 2 * self.body_size(function);
            if body.nodes.capacity() < expected {
                body.nodes = Vec::with_capacity(2 * expected);
                body.operands = Vec::with_capacity(3 * expected);
            }
            body.reset(self, function);
        }
        match (stored, &self.source) {
            (Some(BodySource::Built(built)), _) => body.copy_from(built),
            (
                Some(BodySource::Text(span)),
                Some(source @ Source { index: Index::Text(index), .. }),
            ) => text::read_body(self, source.bytes(), index, span, body, buffers)?,
            (
                Some(BodySource::Bitcode(span)),
                Some(source @ Source { index: Index::Bitcode(index), .. }),
            ) => bitcode::read_body(self, source.bytes(), index, span, body, buffers)?,
            _ => bail!("there is no body to read"),
        }
        buffers.pending.finish(self, body);
        crate::verify::body(self, body, &mut buffers.verifier)
    }

    /// Roughly how many instructions a function has, found without reading it. It suits dividing
    /// work among threads.
    pub fn body_size(&self, function: GlobalId) -> usize {
        match self.global(function).function().map(|function| &function.body) {
            Some(BodySource::Built(body)) => body.value_count(),
            Some(BodySource::Text(span)) => span.estimated_instructions(),
            Some(BodySource::Bitcode(span)) => span.estimated_instructions(),
            Some(BodySource::None) | None => 0,
        }
    }
}
