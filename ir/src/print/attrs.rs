//! Printing attributes. Each is printed with a space before it.

use super::{Printer, put};
use crate::{Access, AttrSetId, CallConv, FnFlags, MemoryEffects, ParamAttrs, ParamFlags, Type};

impl Printer<'_> {
    pub(super) fn convention(&mut self, conv: CallConv) {
        if conv != CallConv::C {
            put!(self, " {conv}");
        }
    }

    /// Prints the attributes of a parameter, an argument or a result of type `ty`.
    pub(super) fn param_attrs(&mut self, attrs: &ParamAttrs, ty: Type) {
        for keyword in (attrs.flags - ParamFlags::NOCAPTURE).keywords() {
            put!(self, " {keyword}");
            if let Some(named) =
                attrs.ty.filter(|_| matches!(keyword, "sret" | "byval" | "elementtype"))
            {
                self.put("(");
                self.ty(named);
                self.put(")");
            }
        }
        self.put_if(attrs.has(ParamFlags::NOCAPTURE), " captures(none)");
        if let Some(align) = attrs.align {
            put!(self, " align {}", align.bytes());
        }
        if let Some(align) = attrs.stack_align {
            put!(self, " alignstack({})", align.bytes());
        }
        if attrs.dereferenceable > 0 {
            put!(self, " dereferenceable({})", attrs.dereferenceable);
        }
        if let Some(range) = attrs.range {
            let lane = self.module.types().scalar(ty);
            put!(self, " range({lane:?} {}, {})", range.start, range.end);
        }
    }

    /// Prints the number of a group of function attributes.
    pub(super) fn attr_group(&mut self, id: AttrSetId) {
        if id != AttrSetId::EMPTY && self.is_whole_module {
            let (number, _) = self.attr_groups.insert_full(id);
            put!(self, " #{number}");
        }
    }

    /// Defines the groups that have been mentioned.
    pub(super) fn attr_groups(&mut self) {
        self.put_if(!self.attr_groups.is_empty(), "\n");
        for (number, id) in std::mem::take(&mut self.attr_groups).into_iter().enumerate() {
            let attrs = self.module.attrs(id);
            put!(self, "attributes #{number} = {{");
            let mut flags = attrs.flags;
            if flags.contains(FnFlags::UWTABLE_SYNC) {
                flags -= FnFlags::UWTABLE;
            }
            for keyword in flags.keywords() {
                put!(self, " {keyword}");
            }
            if attrs.memory != MemoryEffects::default() {
                self.memory(attrs.memory);
            }
            if let Some(align) = attrs.stack_align {
                put!(self, " alignstack={}", align.bytes());
            }
            match attrs.alloc_size {
                Some((size, Some(count))) => put!(self, " allocsize({size},{count})"),
                Some((size, None)) => put!(self, " allocsize({size})"),
                None => {}
            }
            for (key, value) in attrs.strings() {
                self.put(" ");
                self.string(key.as_bytes());
                if !value.is_empty() {
                    self.put("=");
                    self.string(value.as_bytes());
                }
            }
            self.put(" }\n");
        }
    }

    fn memory(&mut self, effects: MemoryEffects) {
        let name =
            |access: Access| ["none", "read", "write", "readwrite"][usize::from(access.bits())];
        put!(self, " memory({}", name(effects.other));
        for (place, access) in
            [("argmem", effects.arguments), ("inaccessiblemem", effects.inaccessible)]
        {
            if access != effects.other {
                put!(self, ", {place}: {}", name(access));
            }
        }
        self.put(")");
    }
}
