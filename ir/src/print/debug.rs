//! Printing debug information. Locations and expressions are written where they are used, and other
//! nodes are numbered in the order of their first mention.

use super::locals::Locals;
use super::{Printer, put};
use crate::debug::keywords::{spell, spell_operation};
use crate::debug::schema::{FieldInfo, Form, Slot, Vocabulary};
use crate::debug::{
    DebugNode, DebugOperand, DebugRecord, Field, Fragment, GlobalVariable, Key, NodeKind,
    RecordKind, llvm, operations,
};
use crate::{Body, DebugLoc, GlobalId, MetaId, RawLocation, Result, Value};

/// A debug node that is printed under a number.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Numbered {
    Node(MetaId),
    /// A call that the optimiser has inlined in this function. Each is distinct.
    Call(GlobalId, DebugLoc),
}

impl Printer<'_> {
    /// Prints the number of a debug node.
    pub(super) fn node(&mut self, id: MetaId) {
        let (number, _) = self.nodes.insert_full(Numbered::Node(id));
        put!(self, "!{number}");
    }

    /// Prints an instruction's `!dbg` and `!DIAssignID`.
    pub(super) fn debug_attachments(&mut self, body: &Body, inst: Value) {
        if let Some(loc) = body.debug_loc(inst) {
            self.put(", !dbg ");
            self.location(body, loc);
        }
        if let Some(id) = body.assign_id(inst) {
            self.put(", !DIAssignID ");
            self.node(id);
        }
    }

    fn location(&mut self, body: &Body, loc: DebugLoc) {
        let location = match self.module.checked_location(body, loc) {
            Ok(location) => location,
            Err(error) => {
                self.error.get_or_insert(error);
                return;
            }
        };
        let function = body.function();
        let mut outer = location.inlined_at;
        while let Some(loc) = outer.filter(|loc| loc.as_node().is_none()) {
            let Some(place) = self.module.raw_location(body, loc) else { break };
            let is_new = self.inlined_calls.insert((function, loc), place).is_none();
            outer = place.inlined_at.filter(|_| is_new);
        }
        self.raw_location(function, location);
    }

    fn raw_location(&mut self, function: GlobalId, location: RawLocation) {
        put!(self, "!DILocation(line: {}, column: {}", location.line, location.column);
        if let Some(scope) = location.scope {
            self.put(", scope: ");
            self.node(scope);
        }
        if let Some(loc) = location.inlined_at {
            let call = loc.as_node().map_or(Numbered::Call(function, loc), Numbered::Node);
            let (number, _) = self.nodes.insert_full(call);
            put!(self, ", inlinedAt: !{number}");
        }
        self.put(")");
    }

    /// Prints a `!dbg` of a global.
    pub(super) fn global_variable(&mut self, entry: &GlobalVariable) {
        self.put(", !dbg !DIGlobalVariableExpression(var: ");
        self.node(entry.variable);
        self.put(", expr: ");
        self.debug_expression(&entry.expression, None);
        self.put(")");
    }

    fn debug_expression(&mut self, words: &[u64], fragment: Option<Fragment>) {
        let fragment = fragment.map(|part| [part.offset.into(), part.bits.into()]);
        let last = fragment.as_ref().map(|operands| (llvm::FRAGMENT, &operands[..]));
        self.put("!DIExpression(");
        self.list(operations(words).chain(last), |printer, (operation, operands)| {
            printer.put(&spell_operation(operation));
            match (operation, operands) {
                (llvm::CONVERT, &[bits, encoding]) => {
                    put!(printer, ", {bits}, {}", spell(Vocabulary::Encoding, encoding))
                }
                _ => operands.iter().for_each(|operand| put!(printer, ", {operand}")),
            }
        });
        self.put(")");
    }

    /// Prints a debug record, on a line of its own.
    pub(super) fn debug_record(&mut self, locals: &Locals<'_>, record: &DebugRecord) {
        let body = locals.body;
        let assignment = body.assignment(record).filter(|_| record.kind == RecordKind::Assign);
        self.put(match record.kind {
            RecordKind::Declare => "    #dbg_declare(",
            RecordKind::Label => "    #dbg_label(",
            _ if assignment.is_some() => "    #dbg_assign(",
            _ => "    #dbg_value(",
        });
        if record.kind == RecordKind::Label {
            self.node(record.variable);
        } else {
            let words = body.expression(record.expression);
            let operands = body.record_operands(record);
            let is_list = operands.len() != 1 || operations(words).any(|it| it.0 == llvm::ARG);
            self.put_if(is_list, "!DIArgList(");
            self.list(operands, |printer, operand| printer.debug_operand(locals, operand));
            self.put(if is_list { "), " } else { ", " });
            self.node(record.variable);
            self.put(", ");
            self.debug_expression(words, record.fragment);
        }
        if let Some(assignment) = assignment {
            self.put(", ");
            self.node(assignment.id);
            self.put(", ");
            self.debug_operand(locals, assignment.address);
            self.put(", ");
            self.debug_expression(body.expression(assignment.expression), None);
        }
        self.put(", ");
        self.location(body, record.loc);
        self.put(")\n");
    }

    fn debug_operand(&mut self, locals: &Locals<'_>, operand: DebugOperand) {
        let pointer_int = self.module.types().pointer_int();
        match operand {
            DebugOperand::Value(value) if locals.body.is_deleted(value) => self.put("ptr poison"),
            DebugOperand::Value(value) => self.typed_value(locals, value),
            DebugOperand::Constant { ty, bits: 0 } if ty.is_pointer() => put!(self, "{ty:?} null"),
            DebugOperand::Constant { ty, bits } if ty.is_pointer() => {
                put!(self, "{ty:?} inttoptr (i64 {} to {ty:?})", bits as i64)
            }
            DebugOperand::Constant { ty, bits } => {
                put!(self, "{ty:?} ");
                self.number(ty, &[bits as u64, (bits >> 64) as u64]);
            }
            DebugOperand::Global { id, offset } => {
                let ty = crate::Type::pointer(self.module.global(id).address_space);
                put!(self, "{ty:?} ");
                if offset == 0 {
                    return self.global_name(id);
                }
                put!(self, "getelementptr (i8, {ty:?} ");
                self.global_name(id);
                put!(self, ", {pointer_int:?} {offset})");
            }
            DebugOperand::Poison => self.put("ptr poison"),
        }
    }

    /// Defines the nodes that have been mentioned, and those that they mention.
    pub(super) fn debug_nodes(&mut self) -> Result<()> {
        let mut next = 0;
        while let Some(&numbered) = self.nodes.get_index(next) {
            put!(self, "!{next} = ");
            match numbered {
                Numbered::Node(id) => {
                    let node = self.module.debug_node(id)?;
                    self.put_if(node.distinct && node.kind != NodeKind::Expression, "distinct ");
                    self.debug_node(&node)?;
                }
                Numbered::Call(function, loc) => {
                    self.put("distinct ");
                    self.raw_location(function, self.inlined_calls[&(function, loc)]);
                }
            }
            self.put("\n");
            next += 1;
        }
        Ok(())
    }

    fn debug_node(&mut self, node: &DebugNode<'_>) -> Result<()> {
        match node.kind {
            NodeKind::Tuple => {
                self.put("!{");
                self.list(node.elements(), Self::metadata_element);
                self.put("}");
            }
            NodeKind::Expression => self.debug_expression(&node.words(), None),
            // It stands where a type does, if anywhere.
            NodeKind::Other => self.put("!DIBasicType(tag: DW_TAG_unspecified_type)"),
            kind => {
                put!(self, "!{}(", kind.name());
                let mut separator = "";
                for &info in kind.fields().iter().filter(|it| !matches!(it.slot, Slot::None)) {
                    if info.required || node.get(info.key).is_some() {
                        put!(self, "{separator}{}: ", info.key.name());
                        self.debug_field(node, info)?;
                        separator = ", ";
                    }
                }
                self.put(")");
            }
        }
        Ok(())
    }

    fn debug_field(&mut self, node: &DebugNode<'_>, info: FieldInfo) -> Result<()> {
        let number = node.number(info.key);
        match (info.form, node.get(info.key)) {
            (Form::String, _) => self.string(node.string(info.key)),
            (Form::Bool, _) => put!(self, "{}", number != 0),
            (Form::Named(vocabulary), _) => self.put(&spell(vocabulary, number)),
            (Form::Wide, Some(&Field::Number(wide))) if node.is_set(Key::IsUnsigned) => {
                put!(self, "{}", wide as u128)
            }
            (Form::Number | Form::Wide, None) => self.put("0"),
            // Text has a node for each mention of an expression, and bitcode one for all.
            (_, Some(&Field::Node(id))) if info.key == Key::Expr || info.form == Form::Bound => {
                let inner = self.module.debug_node(id)?;
                match inner.kind {
                    NodeKind::Expression => self.debug_expression(&inner.words(), None),
                    _ => self.node(id),
                }
            }
            (_, field) => self.metadata_element(field.unwrap_or(&Field::Null)),
        }
        Ok(())
    }

    fn metadata_element(&mut self, element: &Field<'_>) {
        match element {
            Field::Null => self.put("null"),
            Field::Number(number) => put!(self, "{number}"),
            Field::String(text) => {
                self.put("!");
                self.string(text);
            }
            &Field::Node(id) => self.node(id),
            Field::Constant(constant) => match self.module.global_offset(constant) {
                Some((id, _)) if self.module.global(id).is_removed => self.put("null"),
                _ => self.typed_constant(constant),
            },
        }
    }
}
