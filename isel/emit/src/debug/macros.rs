//! The preprocessor's definitions, which `-fdebug-macro` asks for: `.debug_macro`, or before DWARF 5
//! `.debug_macinfo`. They have the same four opcodes, and gimli writes neither.

use dagsmith_ir::debug::{Key, NodeKind};
use dagsmith_ir::{MetaId, Result};
use gimli::SectionId;
use gimli::constants::*;
use gimli::write::{AttributeValue, Writer};
use rustc_hash::FxHashSet;

use super::unit::UnitBuilder;
use super::until_zero;
use crate::streamer::push_uleb;

impl UnitBuilder<'_, '_> {
    pub fn macros(&mut self, list: Option<MetaId>) -> Result<()> {
        /// In the header's flags: the offset of the line table follows.
        const HAS_LINE_TABLE: u8 = 2;
        let program = self.macro_program(list)?;
        if program.is_empty() {
            return Ok(());
        }
        let root = self.unit.root();
        let line_table = self.sections.line_tables.len();
        let is_new = self.sections.encoding.version >= 5;
        let table = &mut self.sections.macros;
        let start = table.len();
        if is_new {
            let header = table.write_u16(5).and_then(|()| table.write_u8(HAS_LINE_TABLE));
            header
                .and_then(|()| table.write_offset(line_table, SectionId::DebugLine, 4))
                .expect("a vector takes every write");
        }
        table.write(&[&program[..], &[0]].concat()).expect("a vector takes every write");
        let (name, value) = match is_new {
            true => (DW_AT_macros, AttributeValue::DebugMacroRef(gimli::DebugMacroOffset(start))),
            false => (
                DW_AT_macro_info,
                AttributeValue::DebugMacinfoRef(gimli::DebugMacinfoOffset(start)),
            ),
        };
        self.set(root, name, value);
        Ok(())
    }

    fn macro_program(&mut self, list: Option<MetaId>) -> Result<Vec<u8>> {
        let module = self.module;
        let mut program = Vec::new();
        // A file that is included again in the same place and the same way would say nothing new.
        let mut seen = FxHashSet::default();
        let mut open = vec![module.debug_list(list)?.into_iter().flatten()];
        while let Some(rest) = open.last_mut() {
            let Some(id) = rest.next() else {
                open.pop();
                program.extend((!open.is_empty()).then_some(DW_MACRO_end_file.0));
                continue;
            };
            let node = module.debug_node(id)?;
            match (node.kind, node.node(Key::File)) {
                (NodeKind::Macro, _) => {
                    let defines = node.number(Key::Type) == DW_MACRO_define.0.into();
                    program.push(if defines { DW_MACRO_define.0 } else { DW_MACRO_undef.0 });
                    push_uleb(&mut program, node.number(Key::Line));
                    program.extend(until_zero(node.string(Key::Name)));
                    program.extend(defines.then_some(b' '));
                    program.extend(until_zero(node.string(Key::Value)));
                    program.push(0);
                }
                (NodeKind::MacroFile, Some(_)) if !seen.insert(id) => {}
                (NodeKind::MacroFile, Some(file)) => {
                    program.push(DW_MACRO_start_file.0);
                    push_uleb(&mut program, node.number(Key::Line));
                    push_uleb(&mut program, self.files.number(module, file)?.into());
                    open.push(module.debug_list(node.node(Key::Nodes))?.into_iter().flatten());
                }
                _ => return Err(module.unexpected_node(&node, "a macro or a file of macros")),
            }
        }
        Ok(program)
    }
}
