//! The reader of LLVM's bitcode, from version 14 to 22.
//!
//! Every block states its length, so reading a module passes over the bodies and only notes where
//! they are. The tables that bodies refer to by number are kept in an [`Index`].

mod attrs;
mod body;
mod call;
mod codes;
mod constants;
mod debug_nodes;
mod debug_records;
mod decode;
mod globals;
mod instruction;
mod metadata;
mod module;
mod stream;
mod survey;
mod types;

use std::sync::OnceLock;

pub(super) use body::{Buffers, read_body};
pub(super) use debug_nodes::{debug_node, locate_node};
pub(super) use module::{is_bitcode, read_module};
use rustc_hash::FxHashMap;
use stream::{BlockInfo, Extent, Stream, corrupt};

use crate::{GlobalId, Result, Type};

/// Where a definition is in the bitcode.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Span {
    extent: Extent,
    /// Where the function's own metadata starts in the module's table, if it was moved there.
    metadata_base: Option<u32>,
}

impl Span {
    pub(super) fn estimated_instructions(&self) -> usize {
        const BYTES_PER_INSTRUCTION: usize = 10;
        self.extent.bytes().div_ceil(BYTES_PER_INSTRUCTION)
    }
}

/// For each function, the numbers of the blocks whose address is taken.
type Labels = FxHashMap<GlobalId, Vec<u32>>;

/// The module's tables.
#[derive(Default)]
pub(super) struct Index {
    info: BlockInfo,
    types: Vec<Type>,
    attr_lists: Vec<attrs::AttrList>,
    /// The globals, then the constants outside functions.
    values: Vec<constants::Entry>,
    metadata: metadata::Table,
    /// How many entries of `metadata` all functions share.
    shared_metadata: u32,
    bundle_tags: Vec<String>,
    /// The name of each kind of attachment, by its number in this file.
    metadata_kinds: FxHashMap<u64, Vec<u8>>,
    /// The blocks that constants outside functions name.
    labels: Labels,
    /// The blocks that constants inside functions name, found only if some body must know.
    labels_in_bodies: OnceLock<Result<Labels>>,
    /// Whether a function says so when others take the address of its blocks, as from LLVM 15.
    lists_address_users: bool,
    /// The functions that do say so, found only if one function names a block of another.
    with_address_users: OnceLock<Result<Vec<GlobalId>>>,
}

impl Index {
    fn stream<'a>(&'a self, bytes: &'a [u8]) -> Stream<'a> {
        Stream { bytes, info: &self.info }
    }

    /// The name of a kind of attachment; empty if the file gives none.
    fn metadata_kind(&self, number: u64) -> &[u8] {
        self.metadata_kinds.get(&number).map_or(&[], Vec::as_slice)
    }

    #[inline]
    fn ty(&self, number: u64) -> Result<Type> {
        self.types.get(number as usize).copied().ok_or_else(|| corrupt("a type is not defined"))
    }
}
