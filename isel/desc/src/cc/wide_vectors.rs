//! Vectors that other compilers would pass in registers that the target does not have.
//!
//! That matters only where another compiler's code may be on the other side of a call: in the
//! signature of a function that is visible or whose address is taken, and in calls to such functions.
//! They are refused, except where [`WideRegisters`] let a visible function take and return them.

use dagsmith_ir::{Error, GlobalId, GlobalKind, Module, Symbol, Type, TypeKind, Types};
use rustc_hash::FxHashMap;

use crate::{Machine, Reg};

/// How a function reaches registers of 512 bits, whose lower halves are the target's `v256` registers.
#[derive(Debug)]
pub struct WideRegisters {
    /// Each register for a vector argument or result, with the one that stands for its upper half inside
    /// the function. That one is neither preserved nor used by C's convention.
    pub halves: &'static [(Reg, Reg)],
    /// Assembly that copies the upper half of the first register to the second.
    pub split: fn(Reg, Reg) -> String,
    /// Assembly that copies the second register to the upper half of the first.
    pub join: fn(Reg, Reg) -> String,
}

impl WideRegisters {
    /// The register that stands for the upper half of `reg`.
    pub fn upper(&self, reg: Reg) -> Option<Reg> {
        self.halves.iter().find(|pair| pair.0 == reg).map(|pair| pair.1)
    }
}

/// A vector in `ty` that has more than `bits` bits.
fn wide_vector_in(types: &Types, ty: Type, bits: u32) -> Option<Type> {
    match types.kind(ty) {
        TypeKind::Vector { lanes, .. } => {
            let lane_bits = types.bit_size(types.scalar(ty)).next_power_of_two().max(8);
            let is_wide = lane_bits <= 64 && lane_bits * u64::from(lanes) > bits.into();
            is_wide.then_some(ty)
        }
        _ if !ty.is_aggregate() || types.size_of(ty) == 0 => None,
        TypeKind::Array { element, .. } => wide_vector_in(types, element, bits),
        TypeKind::Struct(record) => {
            record.fields.iter().find_map(|&it| wide_vector_in(types, it, bits))
        }
        _ => None,
    }
}

#[doc(hidden)]
impl Machine {
    /// Checks that `function` can pass a `ty` to other compilers' code, or get one from it.
    pub fn check_vector_width(
        &self,
        module: &Module,
        function: GlobalId,
        ty: Type,
    ) -> Result<(), String> {
        let bits = self.widest_vector().bits();
        let Some(vector) = wide_vector_in(module.types(), ty, bits) else { return Ok(()) };
        let attrs = module.attrs(module.function(function).attrs);
        let options = self.options();
        let cpu = attrs.string("target-cpu").or(options.cpu.as_deref()).unwrap_or_default();
        let own = attrs.string("target-features").unwrap_or_default().split(',');
        let features: Vec<&str> = own.chain(options.features.iter().map(String::as_str)).collect();
        match (self.target().hooks.lowering.wide_vector_extension)(cpu, &features) {
            Some(extension) => Err(format!(
                "`{}` cannot be passed to or from another module: {extension} puts it in wider \
                 registers, which are not supported",
                module.type_name(vector)
            )),
            None => Ok(()),
        }
    }

    /// Checks that other compilers' code can call `function`.
    pub fn check_foreign_callers(&self, module: &Module, function: GlobalId) -> Result<(), String> {
        let signature = module.types().function_type(module.global(function).value_type);
        let types = signature.params.iter().chain([&signature.result]);
        types
            .filter(|ty| !ty.is_scalar())
            .try_for_each(|&ty| self.check_vector_width(module, function, ty))
    }

    /// Checks the local functions whose addresses stand in a variable or an alias.
    pub fn check_functions_in_data(&self, module: &Module) -> Result<(), Error> {
        let local = module.definitions().filter(|&id| module.global(id).linkage.is_local());
        let confined: FxHashMap<GlobalId, String> = local
            .filter_map(|id| Some((id, self.check_foreign_callers(module, id).err()?)))
            .collect();
        if confined.is_empty() {
            return Ok(());
        }
        for (_, global) in module.globals().filter(|(_, global)| !global.is_reserved()) {
            let constant = match &global.kind {
                GlobalKind::Variable(variable) => variable.initializer.as_ref(),
                GlobalKind::Alias(address) => Some(address),
                GlobalKind::Function(_) | GlobalKind::IFunc(_) => None,
            };
            let Some(constant) = constant else { continue };
            let mut reason = None;
            constant.for_each_symbol(&mut |symbol| {
                if let Symbol::Global(id) = symbol {
                    reason = reason.or(confined.get(&id));
                }
            });
            if let Some(reason) = reason {
                let note =
                    format!("`@{}` has the address of such a function", global.display_name());
                return Err(Error::new(reason.clone()).at_line(global.line).with_note(note));
            }
        }
        Ok(())
    }
}
