//! Decides whether `printf` needs its conversions for floats, which more than double its size.
//!
//! A float reaches `printf` only as a variadic argument, so a module that passes one is marked with a
//! symbol before it is compiled. An object from another compiler has no mark, and is judged by its
//! strings. Should both miss, `printf` stops the program and names the symbol to define.

use dagsmith_ir::{Body, Module, TypeKind};
use object::elf;

use crate::elf::File;

const MARK: &str = "__prints_floats";

/// Gives `module` a local symbol if it passes a float as a variadic argument. The runtime's `printf`
/// then converts floats, even under a format that is made at run time.
pub fn mark_float_output(module: &mut Module) {
    if passes_variadic_float(module) {
        module.asm.extend(format!("\n.set {MARK}, 1\n").bytes());
    }
}

fn passes_variadic_float(module: &Module) -> bool {
    let types = module.types();
    let is_variadic = |ty| matches!(types.kind(ty), TypeKind::Function(it) if it.variadic);
    // This spares most modules a second reading of their bodies.
    if !module.globals().any(|(_, global)| is_variadic(global.value_type)) {
        return false;
    }
    let mut body = Body::new();
    // A body that cannot be read is reported when it is compiled.
    module.definitions().any(|function| {
        module.read_body(function, &mut body).is_ok()
            && body.all_insts().filter_map(|inst| body.call(inst)).any(|call| {
                let fixed = types.function_type(call.info.ty).params.len();
                let mut variadic = call.args.iter().skip(fixed);
                variadic.any(|&value| matches!(types.kind(body.ty(value)), TypeKind::Float(_)))
            })
    })
}

/// Whether `file` has the mark, or a string with a conversion for floats.
pub(crate) fn may_print_floats(file: &File) -> bool {
    let kind = elf::SHF_ALLOC | elf::SHF_EXECINSTR;
    let mut data = file.sections.iter().filter(|section| section.flags & kind == elf::SHF_ALLOC);
    file.symbols.iter().any(|symbol| symbol.name == MARK)
        || data.any(|section| has_float_conversion(&section.bytes))
}

fn has_float_conversion(bytes: &[u8]) -> bool {
    let mut bytes = bytes.iter();
    while bytes.any(|&byte| byte == b'%') {
        let conversion = bytes.find(|byte| !b"-+ #'0123456789.*lL".contains(byte));
        if conversion.is_some_and(|byte| b"aefgAEFG".contains(byte)) {
            return true;
        }
    }
    false
}
