//! The tags of type-based alias analysis: `!tbaa` on loads and stores.
//!
//! A tag names a type and an offset in it. The field at that offset has a type too, and so on down
//! to a scalar, whose parents lead to `char` and the root. That is the tag's *path*. Two accesses
//! can overlap only if one starts somewhere on the other's path:
//!
//! ```text
//! p->y    (struct point, 4) (int, 0) (char, 0) (root, 0)
//! *n                        (int, 0) (char, 0) (root, 0)     on the first path: may overlap
//! p->x    (struct point, 0) (int, 0) (char, 0) (root, 0)     not on it, nor the reverse
//! ```
//!
//! A type is known by a hash of its name and its fields' offsets. Two types that share one only
//! appear to overlap more.

use std::borrow::Cow;
use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;

use crate::{MetaId, Module};

/// Names a path in a module. Its value may vary from run to run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct AliasTag(pub u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct PathStep {
    ty: u64,
    offset: u64,
}

pub(crate) type Path = Box<[PathStep]>;

/// An element of a metadata tuple, from either reader.
pub(crate) enum Element<'a> {
    String(Cow<'a, [u8]>),
    Number(u64),
    Node(MetaId),
    Other,
}

/// The longest path. It also ends the walk round a cycle of nodes.
const MAX_STEPS: usize = 64;

impl AliasTag {
    /// The tag of an access that may overlap any other.
    pub const NONE: Self = Self(u32::MAX);
}

impl Module {
    /// The tag that `node` is. One in a form that is not understood may overlap anything.
    pub(crate) fn alias_tag<'a>(
        &self,
        node: MetaId,
        elements: impl Fn(MetaId) -> Vec<Element<'a>>,
    ) -> AliasTag {
        path(node, elements)
            .map_or(AliasTag::NONE, |path| AliasTag(self.alias_paths.intern(path, Path::clone)))
    }

    /// Whether the types of two accesses allow them to overlap.
    pub(crate) fn tags_may_overlap(&self, first: AliasTag, second: AliasTag) -> bool {
        if first == second || first == AliasTag::NONE || second == AliasTag::NONE {
            return true;
        }
        let [first, second] = [first, second].map(|tag| self.alias_paths.get(tag.0));
        first.contains(&second[0]) || second.contains(&first[0]) || first.last() != second.last()
    }
}

fn path<'a>(tag: MetaId, elements: impl Fn(MetaId) -> Vec<Element<'a>>) -> Option<Path> {
    let [Element::Node(mut ty), Element::Node(_), Element::Number(mut offset), ..] =
        elements(tag)[..]
    else {
        return None;
    };
    let mut steps = Vec::new();
    while steps.len() < MAX_STEPS {
        let node = elements(ty);
        let [Element::String(name), members @ ..] = &node[..] else { return None };
        let field = |pair: &[Element]| match *pair {
            [Element::Node(ty), Element::Number(offset)] => Some((ty, offset)),
            [Element::Node(parent)] => Some((parent, 0)),
            _ => None,
        };
        let fields: SmallVec<[_; 8]> = members.chunks(2).map(field).collect::<Option<_>>()?;
        let offsets: SmallVec<[u64; 8]> = fields.iter().map(|field| field.1).collect();
        steps.push(PathStep { ty: FxBuildHasher.hash_one((name, offsets)), offset });
        if fields.is_empty() {
            return Some(steps.into());
        }
        let &(inner, start) = fields.iter().rfind(|field| field.1 <= offset)?;
        ty = inner;
        offset -= start;
    }
    None
}
