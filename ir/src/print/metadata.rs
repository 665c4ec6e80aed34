//! Printing the metadata that a module keeps: flags, hints on instructions, and as much debug
//! information as line tables and remarks use. Only nodes that are shared get a number.

use super::locals::Locals;
use super::{Printer, put};
use crate::debug::{MetaNode, RawLocation};
use crate::{Body, FlagValue, Flags, MetaId, ModuleFlag, Op, Subprogram, Value};

impl Printer<'_> {
    /// Prints the number of a debug node.
    pub(super) fn node(&mut self, id: MetaId) {
        let (number, _) = self.nodes.insert_full(id);
        put!(self, "!{number}");
    }

    fn node_field(&mut self, key: &str, node: Option<MetaId>) {
        if let Some(node) = node {
            put!(self, ", {key}: ");
            self.node(node);
        }
    }

    fn string_field(&mut self, key: &str, text: &[u8]) {
        put!(self, "{key}: ");
        self.string(text);
    }

    pub(super) fn attachments(&mut self, body: &Body, inst: Value) {
        let flags = body.flags(inst);
        self.put_if(flags.contains(Flags::INVARIANT), ", !invariant.load !{}");
        self.put_if(flags.contains(Flags::NONTEMPORAL), ", !nontemporal !{i32 1}");
        self.put_if(flags.contains(Flags::UNPREDICTABLE), ", !unpredictable !{}");
        if let Some(weights) = body.branch_weights(inst).filter(|weights| !weights.is_empty()) {
            self.put(", !prof !{!\"branch_weights\"");
            for weight in weights.iter() {
                put!(self, ", i32 {weight}");
            }
            self.put("}");
        }
        if let Some(range) = body.range(inst) {
            put!(self, ", !range !{{{0:?} {1}, {0:?} {2}}}", body.ty(inst), range.start, range.end);
        }
        let loc = body.debug_loc(inst).filter(|_| self.is_whole_module);
        if let Some(location) = loc.and_then(|loc| self.module.raw_location(body, loc)) {
            self.put(", !dbg ");
            self.location(location);
        }
    }

    fn location(&mut self, location: RawLocation) {
        put!(self, "!DILocation(line: {}, column: {}", location.line, location.column);
        self.node_field("scope", location.scope);
        self.node_field("inlinedAt", location.inlined_at);
        self.put(")");
    }

    /// Says which source variable `inst` holds, if it is the alloca of one.
    pub(super) fn variable_record(&mut self, locals: &Locals<'_>, inst: Value) {
        let module = self.module;
        let body = locals.body;
        let scope = module.function(body.function()).subprogram;
        let is_wanted = self.is_whole_module
            && scope.is_some()
            && matches!(body.op(inst), Some(Op::Alloca { .. }));
        let Some(variable) = is_wanted.then(|| module.local_variable(body, inst)).flatten() else {
            return;
        };
        self.put("    #dbg_declare(");
        self.typed_value(locals, inst);
        self.string_field(", !DILocalVariable(name", &variable.name);
        self.node_field("scope", scope);
        put!(self, ", line: {}), !DIExpression(), ", variable.line);
        self.location(RawLocation { line: variable.line, scope, ..RawLocation::default() });
        self.put(")\n");
    }

    /// Defines the debug nodes that have been mentioned, and the named metadata.
    pub(super) fn metadata(&mut self) {
        let module = self.module;
        self.put_if(!(module.flags.is_empty() && module.idents.is_empty()), "\n");
        if !module.compile_units().is_empty() {
            self.put("!llvm.dbg.cu = !{");
            self.list(module.compile_units().iter().copied(), Self::node);
            self.put("}\n");
        }
        let mut next = 0;
        while let Some(&id) = self.nodes.get_index(next) {
            put!(self, "!{next} = ");
            self.debug_node(module.meta_node(id));
            self.put("\n");
            next += 1;
        }
        self.named_list("llvm.module.flags", &mut next, &module.flags, Self::flag);
        let string = |printer: &mut Self, text: &Vec<u8>| {
            printer.put("!");
            printer.string(text);
        };
        self.named_list("llvm.ident", &mut next, &module.idents, string);
        self.named_list("llvm.commandline", &mut next, &module.command_lines, string);
        self.named_list("llvm.dependent-libraries", &mut next, &module.dependent_libraries, string);
        self.named_list(
            "llvm.linker.options",
            &mut next,
            &module.linker_options,
            |printer, words| printer.list(words, string),
        );
    }

    /// Prints named metadata with a tuple for each item, numbering those from `next`.
    fn named_list<T>(
        &mut self,
        name: &str,
        next: &mut usize,
        items: &[T],
        print: impl Fn(&mut Self, &T),
    ) {
        if items.is_empty() {
            return;
        }
        put!(self, "!{name} = !{{");
        self.list(*next..*next + items.len(), |printer, number| put!(printer, "!{number}"));
        self.put("}\n");
        for item in items {
            put!(self, "!{next} = !{{");
            print(self, item);
            self.put("}\n");
            *next += 1;
        }
    }

    fn flag(&mut self, flag: &ModuleFlag) {
        let string = |printer: &mut Self, text: &String| {
            printer.put("!");
            printer.string(text.as_bytes());
        };
        put!(self, "i32 {}, ", flag.behavior);
        string(self, &flag.key);
        self.put(", ");
        match &flag.value {
            &FlagValue::Int(value) if i32::try_from(value).is_ok() => put!(self, "i32 {value}"),
            FlagValue::Int(value) => put!(self, "i64 {value}"),
            FlagValue::String(text) => string(self, text),
            FlagValue::Strings(texts) => {
                self.put("!{");
                self.list(texts, string);
                self.put("}");
            }
        }
    }

    fn debug_node(&mut self, node: Option<MetaNode>) {
        match node {
            Some(MetaNode::Location(location)) => {
                self.put("distinct ");
                return self.location(location);
            }
            Some(MetaNode::Scope { file, parent }) => {
                self.put("distinct !DILexicalBlock(line: 0");
                self.node_field("scope", parent);
                self.node_field("file", file);
            }
            Some(MetaNode::File(file)) => {
                self.string_field("!DIFile(filename", &file.name);
                self.string_field(", directory", &file.directory);
            }
            Some(MetaNode::Subprogram(entry)) => self.subprogram(&entry),
            Some(MetaNode::Unit(unit)) => {
                let kind = if unit.emits_debug_info { "FullDebug" } else { "NoDebug" };
                put!(
                    self,
                    "distinct !DICompileUnit(language: {}, emissionKind: {kind}",
                    unit.language
                );
                self.node_field("file", unit.file);
                self.string_field(", producer", &unit.producer);
            }
            Some(MetaNode::Variable(_)) | None => return self.put("!{}"),
        }
        self.put(")");
    }

    fn subprogram(&mut self, entry: &Subprogram) {
        self.string_field("distinct !DISubprogram(name", &entry.name);
        if !entry.linkage_name.is_empty() {
            self.string_field(", linkageName", &entry.linkage_name);
        }
        self.node_field("file", entry.file);
        put!(self, ", line: {}, scopeLine: {}", entry.line, entry.scope_line);
        self.put(", type: !DISubroutineType(types: !{}), spFlags: DISPFlagDefinition");
        self.node_field("unit", entry.unit);
    }
}
