//! Printing a module's header, its variables and aliases, and the headers of its functions.

use super::locals::Locals;
use super::{Printer, put};
use crate::{
    Body, Function, Global, GlobalKind, Linkage, Result, TlsModel, TypeKind, UnnamedAddr,
    Visibility,
};

impl Printer<'_> {
    /// Prints what precedes the globals. They must have been printed, so that their types are known.
    pub(super) fn header(&mut self) {
        let module = self.module;
        let settings = [
            ("source_filename", &*module.source_filename),
            ("target datalayout", module.data_layout().as_str().as_bytes()),
            ("target triple", module.triple.as_bytes()),
        ];
        for (key, value) in settings.into_iter().filter(|setting| !setting.1.is_empty()) {
            put!(self, "{key} = ");
            self.string(value);
            self.put("\n");
        }
        for line in module.asm.split_inclusive(|&byte| byte == b'\n') {
            self.put("module asm ");
            self.string(line.strip_suffix(b"\n").unwrap_or(line));
            self.put("\n");
        }
        self.put_if(!self.structs.is_empty(), "\n");
        let mut next = 0;
        while let Some(&ty) = self.structs.get_index(next) {
            if let TypeKind::Struct(structure) = module.types().kind(ty) {
                self.ty(ty);
                self.put(" = type ");
                self.fields(structure);
                self.put("\n");
            }
            next += 1;
        }
        self.put_if(!module.comdats().is_empty(), "\n");
        for comdat in module.comdats() {
            self.name("$", &comdat.name);
            put!(self, " = comdat {}\n", comdat.kind.name());
        }
    }

    pub(super) fn globals(&mut self) -> Result<()> {
        let module = self.module;
        let mut body = Body::new();
        let mut is_after_data = false;
        for (id, global) in module
            .globals()
            .filter(|(_, global)| !self.is_implicit(global) && !global.is_removed)
            .collect::<Vec<_>>()
        {
            self.put_if(!is_after_data || global.function().is_some(), "\n");
            is_after_data = global.function().is_none();
            match global.function() {
                Some(function) if function.has_body() => {
                    module.read_body(id, &mut body)?;
                    self.function(global, Some(&body));
                }
                Some(_) => self.function(global, None),
                None => self.data(global),
            }
        }
        Ok(())
    }

    /// Whether it is an intrinsic that no body calls any more, or that was never declared and so
    /// has no type of its own.
    fn is_implicit(&self, global: &Global) -> bool {
        let Some(intrinsic) = global.function().and_then(|function| function.intrinsic) else {
            return false;
        };
        let signature = self.module.types().function_type(global.value_type);
        intrinsic.is_dropped() || (signature.variadic && signature.params.is_empty())
    }

    fn linkage(&mut self, global: &Global) {
        if global.linkage != Linkage::External
            || (global.is_declaration() && global.function().is_none())
        {
            put!(self, " {}", global.linkage.name());
        }
        self.put_if(global.dso_local && !global.is_implicitly_dso_local(), " dso_local");
        if global.visibility != Visibility::Default {
            put!(self, " {}", global.visibility.name());
        }
    }

    fn address_qualifiers(&mut self, global: &Global) {
        self.put_if(global.unnamed_addr == UnnamedAddr::Global, " unnamed_addr");
        self.put_if(global.unnamed_addr == UnnamedAddr::Local, " local_unnamed_addr");
        if global.address_space != 0 {
            put!(self, " addrspace({})", global.address_space);
        }
    }

    /// Prints the section, the comdat and the alignment, each after `separator`.
    fn placement(&mut self, global: &Global, separator: &str) {
        if let Some(section) = &global.section {
            put!(self, "{separator}section ");
            self.string(section);
        }
        if let Some(comdat) = global.comdat {
            put!(self, "{separator}comdat(");
            self.name("$", &self.module.comdat(comdat).name);
            self.put(")");
        }
        if let Some(align) = global.align {
            put!(self, "{separator}align {}", align.bytes());
        }
    }

    fn data(&mut self, global: &Global) {
        self.name("@", global.name());
        self.put(" =");
        self.linkage(global);
        match global.thread_local {
            Some(TlsModel::GeneralDynamic) => self.put(" thread_local"),
            Some(model) => put!(self, " thread_local({})", model.name()),
            None => {}
        }
        self.address_qualifiers(global);
        if let Some(variable) = global.variable() {
            self.put_if(variable.externally_initialized, " externally_initialized");
            self.put(if variable.constant { " constant " } else { " global " });
            match &variable.initializer {
                Some(initializer) => self.typed_constant(initializer),
                None => self.ty(global.value_type),
            }
            self.placement(global, ", ");
            if let Some(id) = variable.associated {
                let ty = crate::Type::pointer(self.module.global(id).address_space);
                put!(self, ", !associated !{{{ty:?} ");
                self.global_name(id);
                self.put("}");
            }
            self.put_if(variable.excluded, ", !exclude !{}");
            for entry in &global.debug {
                self.global_variable(entry);
            }
            if let Some(attrs) = variable.attrs {
                self.attr_group(attrs);
            }
        } else if let GlobalKind::Alias(target) | GlobalKind::IFunc(target) = &global.kind {
            self.put(if matches!(global.kind, GlobalKind::Alias(_)) {
                " alias "
            } else {
                " ifunc "
            });
            self.ty(global.value_type);
            self.put(", ");
            // An expression that yields a pointer is written without its type here.
            match target.kind {
                crate::ConstantKind::Expr(_) => self.constant(target),
                _ => self.typed_constant(target),
            }
        }
        self.put("\n");
    }

    /// Prints a definition if there is a body, and otherwise a declaration.
    pub(super) fn function(&mut self, global: &Global, body: Option<&Body>) {
        let Some(function) = global.function() else { return };
        let signature = self.module.types().function_type(global.value_type);
        let locals = body.map(|body| Locals::new(body, self.spans.is_some()));
        self.put(if body.is_some() { "define" } else { "declare" });
        self.linkage(global);
        self.convention(function.conv);
        self.param_attrs(&function.result, signature.result);
        self.put(" ");
        self.ty(signature.result);
        self.name(" @", global.name());
        self.put("(");
        let params = signature.params.iter().zip(&function.params).enumerate();
        self.list(params, |printer, (position, (&ty, attrs))| {
            printer.ty(ty);
            printer.param_attrs(attrs, ty);
            if let Some(locals) = &locals {
                printer.put(" ");
                printer.value(locals, crate::Value::from_index(position));
            }
        });
        self.close_params(signature.variadic, signature.params.len());
        self.address_qualifiers(global);
        self.attr_group(function.attrs);
        self.placement(global, " ");
        self.function_properties(function);
        if let Some(body) = body.filter(|body| !body.func_sanitize.is_empty()) {
            self.put(" !func_sanitize !{");
            self.list(&body.func_sanitize, Self::typed_constant);
            self.put("}");
        }
        match &locals {
            Some(locals) => self.body(locals),
            None => self.put("\n"),
        }
    }

    fn function_properties(&mut self, function: &Function) {
        for (keyword, data) in [("prefix", &function.prefix), ("prologue", &function.prologue)] {
            if let Some(data) = data {
                put!(self, " {keyword} ");
                self.typed_constant(data);
            }
        }
        if let Some(personality) = function.personality {
            self.put(" personality ptr ");
            self.global_name(personality);
        }
        if let Some(entry) =
            function.subprogram.filter(|_| function.has_body() && self.is_whole_module)
        {
            self.put(" !dbg ");
            self.node(entry);
        }
    }
}
