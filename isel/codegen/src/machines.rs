//! Which machine each function is compiled for, from the flags, the module and its attributes.

use dagsmith_desc::{
    ByteOrder, CodeModel, Features, Machine, RelocationModel, Target, TargetOptions,
};
use dagsmith_ir::{AttrSet, AttrSetId, DataLayout, Error, GlobalId, Module, Result, bail};
use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::{Observer, TargetChoice};

/// The machines of one module. They share a target and an ABI.
pub(crate) struct Machines {
    /// First the one with every feature that any function has, which describes the object.
    all: Vec<Machine>,
    by_attrs: FxHashMap<AttrSetId, usize>,
}

/// What a function's attributes say about its machine.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Default)]
struct Variant<'a> {
    cpu: Option<&'a str>,
    features: Option<&'a str>,
}

impl Machines {
    /// Settles the machines, and gives `module` a data layout that suits them.
    pub fn new(
        targets: &[&'static Target],
        choice: &TargetChoice,
        module: &mut Module,
        observer: &mut dyn Observer,
    ) -> Result<Machines> {
        let target = choose_target(targets, choice, &module.triple)?;
        let native = module.triple.is_empty() || answers_to(target, architecture(&module.triple));
        let stands_in = architecture(&module.triple) == architecture(target.front_end.clang_triple);
        if !native && !stands_in {
            observer.warning(&format!(
                "the module was made for {}, not {}; its CPU, features and data layout are set aside",
                module.triple, target.name
            ));
        }
        if !(native || stands_in) || !suits(module.data_layout(), target) {
            module.set_data_layout(DataLayout::parse(target.data_layout)?);
        }
        let mut common = options_for(choice, module, native)?;
        if common.triple.is_empty() {
            common.triple = target.front_end.clang_triple.into();
        }

        let mut variants = IndexSet::<Variant, FxBuildHasher>::default();
        let mut first_users = Vec::new();
        let mut by_attrs = FxHashMap::default();
        for id in module.definitions() {
            let attrs = module.function(id).attrs;
            by_attrs.entry(attrs).or_insert_with(|| {
                let variant =
                    if native { Variant::of(module.attrs(attrs)) } else { Variant::default() };
                let (index, new) = variants.insert_full(variant);
                first_users.extend(new.then_some(id));
                index
            });
        }
        let implied = choice.abi.is_none();
        let mut all = Vec::new();
        for (variant, &user) in variants.iter().zip(&first_users) {
            let options = variant.options(target, &common, implied, observer);
            all.push(
                Machine::new(target, options).map_err(|why| blame(module, user, *variant, why))?,
            );
        }
        if all.is_empty() {
            let options = Variant::default().options(target, &common, implied, observer);
            all.push(Machine::new(target, options).map_err(Error::new)?);
        }
        if all.len() > 1 {
            all = unite(target, &all)?;
            by_attrs.values_mut().for_each(|index| *index += 1);
        }
        Ok(Machines { all, by_attrs })
    }

    /// The machine that describes the whole object.
    pub fn module(&self) -> &Machine {
        &self.all[0]
    }

    /// The same, to keep.
    pub fn into_module(mut self) -> Machine {
        self.all.swap_remove(0)
    }

    /// The machine of a function that the module defines.
    pub fn of(&self, module: &Module, function: GlobalId) -> &Machine {
        &self.all[self.by_attrs[&module.function(function).attrs]]
    }
}

impl<'a> Variant<'a> {
    fn of(attrs: &'a AttrSet) -> Self {
        Variant { cpu: attrs.string("target-cpu"), features: attrs.string("target-features") }
    }

    /// With `abi_implies_features`, code that names no features gets those that the ABI needs.
    fn options(
        self,
        target: &Target,
        common: &TargetOptions,
        abi_implies_features: bool,
        observer: &mut dyn Observer,
    ) -> TargetOptions {
        let mut options = common.clone();
        match self.cpu.filter(|name| !name.is_empty()) {
            Some(name) if target.cpus.iter().any(|cpu| cpu.name == name) => {
                options.cpu = Some(name.into())
            }
            Some(name) => {
                observer.warning(&format!("{} has no CPU `{name}`; it is set aside", target.name))
            }
            None => {}
        }
        let named = |name: &str| target.abis.iter().find(|abi| abi.names.contains(&name));
        options.function_features = match (self.features, common.abi.as_deref().and_then(named)) {
            (Some(list), _) => {
                list.split(',').filter(|word| !word.is_empty()).map(Into::into).collect()
            }
            (None, Some(abi)) if abi_implies_features => spell(target, abi.requires.all),
            (None, _) => Vec::new(),
        };
        options
    }
}

fn blame(module: &Module, function: GlobalId, variant: Variant, why: String) -> Error {
    let global = module.global(function);
    match variant.features {
        Some(_) if why.starts_with("the ABI") => {
            Error::new(why).at_line(global.line).in_function(global.name())
        }
        _ => Error::new(why),
    }
}

/// The machines with the one ABI that all can carry, after one that has all their features.
fn unite(target: &'static Target, machines: &[Machine]) -> Result<Vec<Machine>> {
    let carried = |abi: &&dagsmith_desc::Abi| {
        machines.iter().any(|machine| std::ptr::eq(machine.abi(), *abi))
    };
    let abi = target.abis.iter().rfind(carried).map(|abi| abi.names[0].to_owned());
    let features = machines.iter().fold(Features::empty(), |all, machine| all | machine.features());
    let mut whole = machines[0].options().clone();
    whole.function_features = spell(target, features);
    let all = [whole].into_iter().chain(machines.iter().map(|machine| machine.options().clone()));
    all.map(|mut options| {
        options.abi.clone_from(&abi);
        Machine::new(target, options).map_err(Error::new)
    })
    .collect()
}

fn spell(target: &Target, features: Features) -> Vec<String> {
    let present = target.features().filter(|feature| features.contains(feature.bit));
    present.map(|feature| format!("+{}", feature.name)).collect()
}

/// The machine that the flags alone choose.
pub(crate) fn from_flags(targets: &[&'static Target], choice: &TargetChoice) -> Result<Machine> {
    let target = choose_target(targets, choice, "")?;
    let mut options = options_for(choice, &Module::new(), true)?;
    if options.triple.is_empty() {
        options.triple = target.front_end.clang_triple.into();
    }
    Machine::new(target, options).map_err(Error::new)
}

/// The options that all functions share. Of a module that is not `native`, only what means the
/// same on every target counts.
fn options_for(choice: &TargetChoice, module: &Module, native: bool) -> Result<TargetOptions> {
    let mut options = TargetOptions::default();
    let own_triple = if native { module.triple.as_str() } else { "" };
    options.triple = choice.triple.as_deref().unwrap_or(own_triple).into();
    check_system(&options.triple)?;
    options.cpu.clone_from(&choice.cpu);
    options.features.clone_from(&choice.features);
    let own_abi = module.string_flag("target-abi").filter(|name| native && !name.is_empty());
    options.abi = choice.abi.as_deref().or(own_abi).map(Into::into);
    options.relocation_model =
        choice.relocation_model.unwrap_or(match module.int_flag("PIC Level") {
            Some(1..) => RelocationModel::Pic,
            _ => RelocationModel::Static,
        });
    options.code_model = match (choice.code_model, module.int_flag("Code Model")) {
        (Some(model), _) => model,
        (None, None | Some(0 | 1)) => CodeModel::Small,
        (None, Some(3)) => CodeModel::Medium,
        (None, Some(_)) => bail!("the module asks for a code model other than small or medium"),
    };
    options.pic_calls = choice.pic_calls;
    options.struct_value_reg.clone_from(&choice.struct_value_reg);
    options.disabled_insts.clone_from(&choice.disabled_insts);
    Ok(options)
}

/// Refuses a system that has an object format, and conventions, of its own.
fn check_system(triple: &str) -> Result<()> {
    const FOREIGN: [&str; 8] =
        ["apple", "darwin", "macho", "windows", "mingw", "cygwin", "uefi", "coff"];
    let mut parts = triple.split('-').skip(1);
    if parts.any(|part| FOREIGN.iter().any(|name| part.starts_with(name))) {
        let note =
            format!("compile the source for a system such as {}-linux-gnu", architecture(triple));
        return Err(
            Error::new(format!("dagsmith writes ELF, which {triple} does not use")).with_note(note)
        );
    }
    Ok(())
}

/// `-march` beats `-mtriple`, which beats the module's triple. With none, it is the first target.
pub(crate) fn choose_target(
    targets: &[&'static Target],
    choice: &TargetChoice,
    module_triple: &str,
) -> Result<&'static Target> {
    let triple = choice.triple.as_deref().unwrap_or(module_triple);
    let name = choice.march.as_deref().unwrap_or(architecture(triple));
    let named = targets.iter().find(|target| name.is_empty() || answers_to(target, name));
    let stood_in_for = || {
        let stands_in = |target: &&&Target| architecture(target.front_end.clang_triple) == name;
        targets.iter().find(stands_in).filter(|_| choice.march.is_none())
    };
    named.or_else(stood_in_for).copied().ok_or_else(|| {
        let names: Vec<_> = targets.iter().map(|target| target.name).collect();
        Error::new(format!(
            "there is no target for `{}`",
            choice.march.as_deref().unwrap_or(triple)
        ))
        .with_note(format!("-march takes {}", names.join(", ")))
    })
}

fn architecture(triple: &str) -> &str {
    triple.split('-').next().unwrap_or_default()
}

fn answers_to(target: &Target, name: &str) -> bool {
    target.name == name || target.aliases.contains(&name)
}

fn suits(layout: &DataLayout, target: &Target) -> bool {
    let hooks = &target.hooks;
    let pointer = if hooks.pointer == dagsmith_desc::Ty::word { hooks.word } else { hooks.pointer };
    !layout.as_str().is_empty()
        && layout.pointer_bits() == pointer.bits()
        && layout.is_big_endian() == (hooks.byte_order == ByteOrder::Big)
}
