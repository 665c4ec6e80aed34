//! Functions that passes declare while threads share the module.
//!
//! A pass that expands an instruction may need to call an intrinsic or a function of the runtime
//! library that the input never mentions. Such a declaration lives beside the module's own globals:
//! [`Module::global`] finds it, and [`Module::globals`] does not list it. Its id depends on which
//! thread asked first, so only its name may reach the output.

use crate::intern::Interner;
use crate::{Function, Global, GlobalId, GlobalKind, Intrinsic, Module, ParamAttrs, Type};

/// The id of the first declaration, past the globals of any input within the limits.
const FIRST_ID: u32 = 1 << 31;

/// The declarations that passes have made, by name and type.
pub(crate) type Declarations = Interner<(String, Type), Global>;

impl Module {
    /// The function `name` of the function type `ty`: an intrinsic if the name starts with `llvm.`,
    /// and otherwise an [`Intrinsic::Libcall`].
    pub(crate) fn declare(&self, name: String, ty: Type) -> GlobalId {
        let index = self.declarations.intern((name, ty), |(name, _)| {
            let params = vec![ParamAttrs::default(); self.types.function_type(ty).params.len()];
            let mut function = Function::new(params.into());
            function.intrinsic = Intrinsic::from_name(name.as_bytes()).or(Some(Intrinsic::Libcall));
            Global::new(name, ty, GlobalKind::Function(Box::new(function)))
        });
        GlobalId(FIRST_ID + index)
    }

    #[cold]
    pub(crate) fn declared(&self, id: GlobalId) -> &Global {
        self.declarations.get(id.0.wrapping_sub(FIRST_ID))
    }

    /// What passes have declared under names that the module itself lacks, sorted by name.
    pub(crate) fn missing_declarations(&self) -> Vec<&Global> {
        let mut missing: Vec<&Global> = self.declarations.entries().collect();
        missing.retain(|global| self.find(global.name()).is_none());
        missing.sort_by_key(|global| global.name());
        missing
    }
}
