//! The rules for what lies outside function bodies: linkage, initialisers, aliases and signatures.

use super::ensure;
use crate::constant::{data_width, number_bits};
use crate::{
    Constant, ConstantKind, Function, Global, GlobalId, GlobalKind, Linkage, Module, Result, Type,
    TypeKind, Variable, Visibility, bail,
};

impl Module {
    /// Checks everything but the bodies of functions. Reading a module does so too.
    pub fn verify_globals(&self) -> Result<()> {
        let mut ends = vec![AliasEnd::Unknown; self.global_count()];
        self.globals().try_for_each(|(id, global)| {
            let result =
                self.check_global(global).and_then(|()| self.check_alias_chain(id, &mut ends));
            result.map_err(|error| {
                let message = format!("`@{}`: {}", global.display_name(), error.message());
                crate::Error::new(message).at_line(global.line)
            })
        })
    }

    /// Checks that the address of a global may be used other than to call it.
    #[inline]
    pub(super) fn check_address(&self, id: GlobalId) -> Result<()> {
        let Some(global) = self.globals.get(id.index()) else {
            bail!("a global of another module is used")
        };
        let is_intrinsic = global.function().is_some_and(|function| function.intrinsic.is_some());
        ensure!(!is_intrinsic, "the address of `@{}` cannot be taken", global.display_name());
        Ok(())
    }

    fn check_global(&self, global: &Global) -> Result<()> {
        let linkage = global.linkage;
        let is_bare = global.is_bare();
        match linkage {
            Linkage::External => {}
            Linkage::ExternWeak => ensure!(is_bare, "a definition cannot be `extern_weak`"),
            _ => ensure!(!is_bare, "a declaration cannot be `{}`", linkage.name()),
        }
        let is_visible = global.visibility == Visibility::Default;
        ensure!(is_visible || !linkage.is_local(), "a local symbol has default visibility");
        let is_for_data = matches!(linkage, Linkage::Common | Linkage::Appending);
        ensure!(
            !is_for_data || global.variable().is_some(),
            "only a variable can be `{}`",
            linkage.name()
        );
        match &global.kind {
            GlobalKind::Function(function) => self.check_function(global, function),
            GlobalKind::Variable(variable) => self.check_variable(global, variable),
            GlobalKind::Alias(target) | GlobalKind::IFunc(target) => {
                self.check_constant(target)?;
                let base = self.global_offset(target).map(|(base, _)| self.global(base));
                let Some(base) = base.filter(|_| target.ty.is_pointer()) else {
                    bail!("an alias or an ifunc must point into a global");
                };
                let is_defined = !base.is_declaration() || linkage == Linkage::AvailableExternally;
                ensure!(is_defined, "`@{}` is only declared", base.display_name());
                Ok(())
            }
        }
    }

    fn check_function(&self, global: &Global, function: &Function) -> Result<()> {
        ensure!(global.value_type.is_function(), "a function needs a function type");
        ensure!(global.thread_local.is_none(), "a function cannot be `thread_local`");
        let is_intrinsic = function.intrinsic.is_some();
        ensure!(!is_intrinsic || !function.has_body(), "an intrinsic cannot be defined");
        let signature = self.types().function_type(global.value_type);
        ensure!(
            signature.params.len() == function.params.len(),
            "each parameter needs its attributes"
        );
        self.check_attrs(&function.result, signature.result)?;
        for (attrs, &ty) in function.params.iter().zip(&signature.params) {
            self.check_attrs(attrs, ty)?;
        }
        let result = Some(&signature.result).filter(|&&ty| ty != Type::VOID);
        let is_data = signature.params.iter().chain(result).all(|&ty| self.types().is_sized(ty));
        ensure!(
            is_data || !function.has_body(),
            "a parameter or the result has a type with no size"
        );
        function.personality.map_or(Ok(()), |routine| self.check_address(routine))?;
        function.prefix.iter().chain(&function.prologue).try_for_each(|it| self.check_constant(it))
    }

    fn check_variable(&self, global: &Global, variable: &Variable) -> Result<()> {
        let ty = global.value_type;
        let is_opaque = ty.is_aggregate() && variable.initializer.is_none();
        ensure!(is_opaque || self.types().is_sized(ty), "`{}` has no size", self.type_name(ty));
        ensure!(
            global.linkage != Linkage::Appending || ty.is_array(),
            "only an array can be `appending`"
        );
        if matches!(global.name(), b"llvm.global_ctors" | b"llvm.global_dtors") {
            ensure!(self.lists_structors(ty), "it must be an array of `{{ i32, ptr, ptr }}`");
        }
        variable.associated.map_or(Ok(()), |id| self.check_address(id))?;
        let Some(initializer) = &variable.initializer else { return Ok(()) };
        self.check_type("the initialiser", initializer.ty, ty)?;
        let is_blank = || initializer.is_zero() && !variable.constant;
        ensure!(
            global.linkage != Linkage::Common || is_blank(),
            "a `common` variable is zero, and not constant"
        );
        self.check_constant(initializer)
    }

    /// Whether `ty` suits a list of constructors. Before LLVM 9 the last field could be left out.
    fn lists_structors(&self, ty: Type) -> bool {
        let types = self.types();
        let entry = types.element(ty, 0).filter(|_| ty.is_array()).map(|it| types.kind(it));
        let Some(TypeKind::Struct(entry)) = entry else { return false };
        let [Type::I32, pointers @ ..] = &*entry.fields else { return false };
        matches!(pointers.len(), 1 | 2) && pointers.iter().all(|ty| ty.is_pointer())
    }

    fn check_constant(&self, constant: &Constant) -> Result<()> {
        let types = self.types();
        let ty = constant.ty;
        let fits = match &constant.kind {
            ConstantKind::Bits(_) => number_bits(ty).is_some_and(|bits| bits <= 64),
            ConstantKind::WideBits(words) => {
                number_bits(ty).is_some_and(|bits| bits.div_ceil(64) as usize == words.len())
            }
            ConstantKind::Zero | ConstantKind::Undef | ConstantKind::Poison => types.is_sized(ty),
            &(ConstantKind::Global(id)
            | ConstantKind::DsoLocalEquivalent(id)
            | ConstantKind::NoCfi(id)) => self.check_address(id).map(|()| ty.is_pointer())?,
            ConstantKind::BlockAddress(_) => ty.is_pointer(),
            ConstantKind::Data(bytes) => data_width(types, ty).is_some_and(|width| {
                bytes.len() as u64 == types.element_count(ty).saturating_mul(width as u64)
            }),
            ConstantKind::Aggregate(elements) => {
                elements.iter().try_for_each(|element| self.check_constant(element))?;
                Constant::elements_fit(types, ty, elements)
            }
            ConstantKind::Expr(expr) => {
                expr.operands.iter().try_for_each(|operand| self.check_constant(operand))?;
                self.check_expr(expr.op, ty, &expr.operands).map(|()| true)?
            }
        };
        ensure!(fits, "a constant does not match its type `{}`", self.type_name(ty));
        Ok(())
    }

    /// Follows aliases from `id`, visiting each alias once over all calls.
    fn check_alias_chain(&self, id: GlobalId, ends: &mut [AliasEnd]) -> Result<()> {
        let mut current = id;
        while let Some(GlobalKind::Alias(target)) =
            self.globals.get(current.index()).map(|it| &it.kind)
        {
            match ends[current.index()] {
                AliasEnd::ReachedFrom(start) if start == id => bail!("the aliases form a cycle"),
                AliasEnd::ReachedFrom(_) => break,
                AliasEnd::Unknown => ends[current.index()] = AliasEnd::ReachedFrom(id),
            }
            let Some((next, _)) = self.global_offset(target) else { break };
            current = next;
        }
        Ok(())
    }
}

/// What is known of the chain that passes through an alias.
#[derive(Clone, Copy)]
enum AliasEnd {
    Unknown,
    ReachedFrom(GlobalId),
}
