//! Which machine each function is compiled for, from the flags, the module and its attributes.

use dagsmith_desc::{
    ByteOrder, CodeModel, Features, Machine, PicCalls, RegSet, RelocationModel, Target,
    TargetOptions,
};
use dagsmith_ir::support::{Kind, Table};
use dagsmith_ir::{AttrSet, AttrSetId, DataLayout, Error, GlobalId, Module, Result, bail};
use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use crate::support::{check_features, check_triple};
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

/// What tells two machines of a module apart. Many lists of features come to the same, and a
/// machine's tables are too large to derive for each list.
#[derive(PartialEq, Eq, Hash)]
struct Identity {
    cpu: Option<String>,
    features: Features,
    reserved: RegSet,
}

/// Makes the machine of each [`Variant`].
struct Chooser<'a> {
    target: &'static Target,
    table: Table,
    choice: &'a TargetChoice,
    /// The options that all functions share.
    common: TargetOptions,
    machines: IndexMap<Identity, Machine, FxBuildHasher>,
    unknown_cpus: FxHashSet<&'a str>,
}

impl Machines {
    /// Chooses the machines, and gives `module` a data layout that suits them.
    pub fn new(
        targets: &[&'static Target],
        choice: &TargetChoice,
        module: &mut Module,
        observer: &mut dyn Observer,
    ) -> Result<Machines> {
        let target = choose_target(targets, choice, &module.triple)?;
        let native = module.triple.is_empty() || answers_to(target, architecture(&module.triple));
        let mut chooser = Chooser::new(target, choice, module, native, observer)?;
        choose_layout(target, module, native, observer)?;

        // The features of a foreign module choose nothing, but may still ask for a protection.
        let own = targets.iter().find(|it| !native && answers_to(it, architecture(&module.triple)));
        let foreign = own.map(|&own| (own, own.support()));
        let mut by_variant = FxHashMap::default();
        let mut by_attrs = FxHashMap::default();
        for id in module.definitions() {
            let set = module.function(id).attrs;
            if by_attrs.contains_key(&set) {
                continue;
            }
            let attrs = module.attrs(set);
            let variant = if native { Variant::of(attrs) } else { Variant::default() };
            let known = by_variant.get(&variant).copied();
            if known.is_none() || has_conditions(&chooser.table, attrs) {
                chooser.check(variant, attrs).map_err(|error| blame(module, id, error))?;
            }
            if let Some((own, table)) = &foreign {
                let words: Vec<_> = Variant::of(attrs).words().into_iter().flatten().collect();
                check_features(own, table, &words, attrs)
                    .map_err(|error| blame(module, id, error))?;
            }
            let index = match known {
                Some(index) => index,
                None => chooser.add(variant, observer).map_err(|why| match variant.features {
                    Some(_) if why.starts_with("the ABI") => blame(module, id, Error::new(why)),
                    _ => Error::new(why),
                })?,
            };
            by_variant.insert(variant, index);
            by_attrs.insert(set, index);
        }
        if by_attrs.is_empty() {
            chooser.check(Variant::default(), &AttrSet::default())?;
            chooser.add(Variant::default(), observer).map_err(Error::new)?;
        }
        let mut all: Vec<Machine> = chooser.machines.into_values().collect();
        if all.len() > 1 {
            all = unite(target, &all)?;
            for index in by_attrs.values_mut() {
                *index += 1;
            }
        }
        all[0].check_functions_in_data(module)?;
        Ok(Machines { all, by_attrs })
    }

    /// The machine that describes the whole object.
    pub fn module(&self) -> &Machine {
        &self.all[0]
    }

    /// The machine that describes the whole object, to keep.
    pub fn into_module(mut self) -> Machine {
        self.all.swap_remove(0)
    }

    /// The machine of a function that the module defines.
    pub fn of(&self, module: &Module, function: GlobalId) -> &Machine {
        &self.all[self.by_attrs[&module.function(function).attrs]]
    }

    /// As [`Machines::of`], also for a body that is there only to be inlined.
    pub fn of_any(&self, module: &Module, function: GlobalId) -> &Machine {
        self.by_attrs
            .get(&module.function(function).attrs)
            .map_or(self.module(), |&it| &self.all[it])
    }
}

/// Whether every CPU of `target` runs the code of its default one.
fn has_baseline(target: &Target) -> bool {
    target.cpus.iter().all(|cpu| cpu.features.contains(target.cpus[0].features))
}

impl<'a> Variant<'a> {
    fn of(attrs: &'a AttrSet) -> Self {
        Variant { cpu: attrs.string("target-cpu"), features: attrs.string("target-features") }
    }

    /// Each `+feature` or `-feature`, if the function has a list.
    fn words(self) -> Option<impl Iterator<Item = &'a str>> {
        Some(self.features?.split(',').filter(|word| !word.is_empty()))
    }
}

impl<'a> Chooser<'a> {
    fn new(
        target: &'static Target,
        choice: &'a TargetChoice,
        module: &Module,
        native: bool,
        observer: &mut dyn Observer,
    ) -> Result<Self> {
        let table = target.support();
        let mut common = options_for(choice, module, native)?;
        check_triple(&table, &common.triple)?;
        if common.triple.is_empty() {
            common.triple = target.front_end.clang_triple.into();
        }
        common.features = known_features(target, &table, &choice.features, observer);
        common.features.extend(target.without_wide_vectors().filter(|_| choice.for_simulator));
        let words: Vec<&str> = common.features.iter().map(String::as_str).collect();
        check_features(target, &table, &words, &AttrSet::default())?;
        let (machines, unknown_cpus) = Default::default();
        Ok(Chooser { target, table, choice, common, machines, unknown_cpus })
    }

    /// The features that `variant` lists, or else the default ones.
    fn words(&self, variant: Variant<'a>) -> Vec<&'a str> {
        match variant.words() {
            Some(words) => words.collect(),
            None => self.choice.default_features.iter().map(String::as_str).collect(),
        }
    }

    /// Fails if a function with `attrs` is left with a feature that is refused.
    fn check(&self, variant: Variant<'a>, attrs: &AttrSet) -> Result<()> {
        let mut words = self.words(variant);
        words.extend(self.common.features.iter().map(String::as_str));
        check_features(self.target, &self.table, &words, attrs)
    }

    /// The index of the machine for `variant`, which is added if it is new.
    fn add(&mut self, variant: Variant<'a>, observer: &mut dyn Observer) -> Result<usize, String> {
        let target = self.target;
        let mut options = self.common.clone();
        match variant.cpu.filter(|name| !name.is_empty()) {
            Some(name) if target.cpus.iter().any(|cpu| cpu.name == name) => {
                options.cpu = Some(name.into())
            }
            // With no features to go by, it would get instructions that it may lack.
            Some(name)
                if variant.features.is_none() && options.cpu.is_none() && !has_baseline(target) =>
            {
                options.cpu = Some(name.into())
            }
            Some(name) if self.unknown_cpus.insert(name) => {
                observer.warning(&format!("{} has no CPU `{name}`; it is set aside", target.name))
            }
            _ => {}
        }
        options.function_features = self.words(variant).into_iter().map(Into::into).collect();
        // Code that names no features gets those that the module's own ABI needs.
        let named = |name: &str| target.abis.iter().find(|abi| abi.names.contains(&name));
        if variant.features.is_none()
            && options.function_features.is_empty()
            && self.choice.abi.is_none()
            && let Some(abi) = options.abi.as_deref().and_then(named)
        {
            options.function_features = spell(target, abi.requires.all);
        }
        let machine = Machine::new(target, options)?;
        let cpu = machine.options().cpu.clone();
        let identity = Identity { cpu, features: machine.features(), reserved: machine.reserved() };
        let entry = self.machines.entry(identity);
        let index = entry.index();
        entry.or_insert(machine);
        Ok(index)
    }
}

/// Whether some features are refused only because a function has `attrs`.
fn has_conditions(table: &Table, attrs: &AttrSet) -> bool {
    table.conditional_rows().iter().any(|row| crate::support::applies(row, attrs))
}

/// The words of `-mattr`, each with its sign and in lower case as llc takes them, without those that
/// LLVM does not define for the target.
fn known_features(
    target: &Target,
    table: &Table,
    words: &[String],
    observer: &mut dyn Observer,
) -> Vec<String> {
    let is_known = |name: &str| {
        target.features().any(|feature| feature.name == name)
            || name.starts_with("reserve-")
            || table.find(Kind::Feature, &format!("+{name}"), "").is_some()
    };
    let mut known = Vec::new();
    for word in words {
        let sign = if word.starts_with('-') { '-' } else { '+' };
        let written = word.trim_start_matches(['+', '-']);
        match [written.to_owned(), written.to_lowercase()].iter().find(|name| is_known(name)) {
            Some(name) => known.push(format!("{sign}{name}")),
            None => observer.warning(&format!(
                "{} has no feature `{written}`, so it is ignored; -mattr=help lists the features",
                target.name
            )),
        }
    }
    known
}

/// Gives `module` the target's data layout, unless its own suits the target.
fn choose_layout(
    target: &Target,
    module: &mut Module,
    native: bool,
    observer: &mut dyn Observer,
) -> Result<()> {
    let stands_in = architecture(&module.triple) == architecture(target.front_end.clang_triple);
    let layout = module.data_layout();
    if !native && !stands_in {
        observer.warning(&format!(
            "the module was made for {}, not {}; its CPU, features and data layout are set aside",
            module.triple, target.name
        ));
    } else if suits(layout, target) {
        return Ok(());
    } else if !layout.as_str().is_empty() {
        let order = if layout.is_big_endian() { "big" } else { "little" };
        let message = format!(
            "the data layout is {order}-endian with pointers of {} bits, and that of {} is not",
            layout.pointer_bits(),
            target.name
        );
        return Err(Error::new(message).with_note(format!("it is `{}`", target.data_layout)));
    }
    let own = DataLayout::parse(target.data_layout)?;
    if !suits(&own, target) {
        bail!("the data layout of {} disagrees with its byte order or its pointer", target.name);
    }
    module.set_data_layout(own);
    Ok(())
}

fn blame(module: &Module, function: GlobalId, error: Error) -> Error {
    let global = module.global(function);
    error.at_line(global.line).in_function(global.name())
}

/// The machines with the one ABI that all can carry, after one that has all their features.
fn unite(target: &'static Target, machines: &[Machine]) -> Result<Vec<Machine>> {
    let carried = |abi: &&dagsmith_desc::Abi| {
        machines.iter().any(|machine| std::ptr::eq(machine.abi(), *abi))
    };
    let abi = target.abis.iter().rfind(carried).map(|abi| abi.names[0].to_owned());
    let features = target.united_features(machines.iter().map(Machine::features));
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
    let mut chooser = Chooser::new(target, choice, &Module::new(), true, &mut ())?;
    chooser.check(Variant::default(), &AttrSet::default())?;
    let index = chooser.add(Variant::default(), &mut ()).map_err(Error::new)?;
    Ok(chooser.machines.into_values().nth(index).expect("the machine was just added"))
}

/// The options that all functions share. Of a module that is not `native`, only what means the
/// same on every target counts.
fn options_for(choice: &TargetChoice, module: &Module, native: bool) -> Result<TargetOptions> {
    let mut options = TargetOptions::default();
    let own_triple = if native { module.triple.as_str() } else { "" };
    options.triple = choice.triple.as_deref().unwrap_or(own_triple).into();
    options.cpu.clone_from(&choice.cpu);
    let own_abi = module.string_flag("target-abi").filter(|name| native && !name.is_empty());
    options.abi = choice.abi.as_deref().or(own_abi).map(Into::into);
    options.relocation_model =
        choice.relocation_model.unwrap_or(match module.int_flag("PIC Level") {
            Some(1..) => RelocationModel::Pic,
            _ => RelocationModel::Static,
        });
    options.code_model = match (choice.code_model, module.int_flag("Code Model")) {
        (Some(model), _) => model,
        (None, None | Some(1)) => CodeModel::Small,
        (None, Some(3)) => CodeModel::Medium,
        (None, Some(_)) => bail!("the module asks for a code model other than small or medium"),
    };
    options.pic_calls = match module.int_flag("RtLibUseGOT") {
        Some(1..) => PicCalls::Got,
        _ => choice.pic_calls,
    };
    options.struct_value_reg.clone_from(&choice.struct_value_reg);
    options.disabled_insts.clone_from(&choice.disabled_insts);
    Ok(options)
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
