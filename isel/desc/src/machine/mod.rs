//! A target with its options resolved, and the register facts that follow.

pub(crate) mod capabilities;
mod flags;
mod limits;
pub(crate) mod pairs;
pub(crate) mod reserved;
mod units;

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use dagsmith_ir::DataLayout;

use crate::chains::{ChainKind, Chains};
use crate::machine::pairs::Pairs;
use crate::machine::reserved::fixed_registers;
use crate::support::{Row, Table};
use crate::{
    Abi, CodeModel, Feature, Features, Inst, Pattern, Reg, RegClass, RegInfo, RegSet,
    RelocationModel, Target, TargetOptions, Ty,
};

/// A target with one choice of CPU, features and ABI.
#[derive(Debug)]
#[doc(alias("TargetMachine", "TargetSubtargetInfo"))]
pub struct Machine {
    serial: u32,
    target: &'static Target,
    options: TargetOptions,
    features: Features,
    abi: &'static Abi,
    homes: [Option<&'static RegClass>; Ty::SIMPLE_COUNT],
    /// For each number of bytes, the narrowest legal integer that has as many.
    integers: [Option<Ty>; 9],
    /// A bit for each type that a register class holds.
    legal_types: u32,
    constant_registers: Vec<(Reg, i64)>,
    /// The same registers as a set.
    constants: RegSet,
    pairs: Option<Pairs>,
    chains: Option<Chains>,
    units: Vec<RegSet>,
    has_overlapping_registers: bool,
    address_shift: u8,
    layout: DataLayout,
    reserved: RegSet,
    fixed: RegSet,
    struct_value_reg: Option<Reg>,
    /// The instructions that errata rule out, and lifted ones that do not suit the CPU.
    avoided: Vec<&'static Inst>,
    pub(crate) recipes: Option<std::sync::Arc<crate::accumulator::Recipes>>,
    pub(crate) rules: crate::rules::Cache,
    pub(crate) isa: crate::isa::Tables,
}

impl Machine {
    /// Resolves `options` for `target`, or says why they cannot be.
    pub fn new(target: &'static Target, options: TargetOptions) -> Result<Machine, String> {
        let layout = limits::check_limits(target)?;
        check_feature_bits(target)?;
        let features = resolve_features(target, &options)?;
        let abi = resolve_abi(target, &options, features)?;
        check_disabled(target, &options)?;
        let constant = |(info, index): (&RegInfo, u8)| Some((Reg(index), info.constant?));
        let constant_registers = target.registers.iter().zip(0..).filter_map(constant);
        let constant_registers: Vec<_> =
            constant_registers.chain(target.hooks.zero_register.map(|reg| (reg, 0))).collect();
        let constants = constant_registers.iter().map(|&(reg, _)| reg).collect();
        let errata = target.extensions.iter().flat_map(|extension| extension.errata);
        let errata = errata.filter(|erratum| features.contains(erratum.feature));
        static MADE: AtomicU32 = AtomicU32::new(0);
        let mut machine = Machine {
            serial: MADE.fetch_add(1, Relaxed),
            target,
            options,
            features,
            abi,
            struct_value_reg: None,
            avoided: errata.flat_map(|erratum| erratum.avoids).copied().collect(),
            recipes: None,
            rules: Default::default(),
            isa: Default::default(),
            homes: [None; Ty::SIMPLE_COUNT],
            integers: [None; 9],
            legal_types: 0,
            address_shift: 0,
            layout,
            units: (0..target.registers.len())
                .map(|index| units_of(target, Reg(index as u8)))
                .collect(),
            reserved: constants,
            constants,
            pairs: None,
            chains: None,
            fixed: RegSet::EMPTY,
            constant_registers,
            has_overlapping_registers: target.registers.iter().any(|info| !info.parts.is_empty()),
        };
        machine.reserved |=
            RegSet::of(target.frame.reserved) | RegSet::of(&[target.frame.stack_pointer]);
        machine.reserved |= machine.reduced_registers().map_or(RegSet::EMPTY, |it| it.absent);
        let is_home =
            |class: &&&RegClass| class.requires.met_by(features) && target.allocates(class);
        for class in target.classes.iter().filter(is_home) {
            for index in class.types.iter().filter_map(|&ty| resolve(target, ty).index()) {
                machine.homes[index].get_or_insert(class);
                machine.legal_types |= 1 << index;
            }
        }
        machine.integers = std::array::from_fn(|bytes| {
            let holds = |ty: &Ty| ty.bytes() as usize >= bytes && machine.is_legal(*ty);
            [Ty::i8, Ty::i16, Ty::i32, Ty::i64].into_iter().find(holds)
        });
        machine.fixed = fixed_registers(&machine)? - machine.reserved;
        if let Some(accumulator) = target.hooks.accumulator {
            let (recipes, unsuited) = crate::accumulator::resolve(&machine, accumulator)?;
            machine.recipes = Some(recipes);
            machine.avoided.extend(unsuited);
            machine.fixed |= accumulator.absent_pairs();
        }
        machine.reserved |= machine.fixed;
        limits::check_machine(&machine)?;
        if machine.memories().are_several() {
            machine.check_memories()?;
        }
        machine.address_shift = units::resolve_units(&machine)?;
        machine.pairs = Pairs::of(&machine)?;
        machine.chains = Chains::of(&machine);
        if !target.hooks.addresses_stack_pointer && target.hooks.push_and_pop.is_none() {
            return Err(format!(
                "{} cannot address its stack pointer, and so needs the hook `push_and_pop`",
                target.name
            ));
        }
        machine.struct_value_reg = crate::cc::resolve_struct_value(&machine)?;
        flags::check_flags_survive(&machine)?;
        machine.check_pipeline()?;
        (target.hooks.validate)(&machine)?;
        Ok(machine)
    }

    /// A number that no other machine of this process has, for what is remembered about it.
    #[doc(hidden)]
    #[inline]
    pub fn serial(&self) -> u32 {
        self.serial
    }

    /// The target.
    #[inline]
    pub fn target(&self) -> &'static Target {
        self.target
    }

    /// The options that it was made with.
    #[inline]
    pub fn options(&self) -> &TargetOptions {
        &self.options
    }

    /// The features that are on.
    #[inline]
    pub fn features(&self) -> Features {
        self.features
    }

    /// Whether all of `features` are on.
    #[inline]
    pub fn has(&self, features: Features) -> bool {
        self.features.contains(features)
    }

    /// Whether the target has a feature called `name`, and it is on.
    pub fn has_named(&self, name: &str) -> bool {
        self.target.features().any(|feature| self.has(feature.bit) && feature.name == name)
    }

    /// The ABI.
    #[inline]
    pub fn abi(&self) -> &'static Abi {
        self.abi
    }

    /// The register that the options name for the address of a returned struct.
    #[inline]
    pub fn struct_value_reg(&self) -> Option<Reg> {
        self.struct_value_reg
    }

    /// The integer type of a general register.
    #[inline]
    pub fn word(&self) -> Ty {
        self.target.hooks.word
    }

    /// The integer type of a pointer.
    #[inline]
    pub fn pointer(&self) -> Ty {
        self.resolve(self.target.hooks.pointer)
    }

    /// The type in which a register holds a pointer: the word, if no class holds the pointer's own.
    #[inline]
    pub fn address(&self) -> Ty {
        if self.is_legal(self.pointer()) { self.pointer() } else { self.word() }
    }

    /// `ty`, with [`Ty::word`] replaced by the word.
    #[inline]
    pub fn resolve(&self, ty: Ty) -> Ty {
        resolve(self.target, ty)
    }

    /// The class that holds values of type `ty`; `None` if the type is not legal.
    #[inline]
    pub fn class_for(&self, ty: Ty) -> Option<&'static RegClass> {
        self.homes[ty.index()?]
    }

    /// Whether a register holds values of type `ty`.
    #[inline]
    pub fn is_legal(&self, ty: Ty) -> bool {
        u64::from(self.legal_types) >> ty.code().min(63) & 1 != 0
    }

    /// The narrowest legal integer type of at least `bits` bits, and at most 64.
    #[inline]
    pub fn integer_holding(&self, bits: u32) -> Option<Ty> {
        *self.integers.get(bits.div_ceil(8) as usize)?
    }

    /// The type of the scalars that go into and come out of the lanes of `shape`: a float as it is,
    /// and an integer in at least 32 bits.
    #[inline]
    pub fn lane_holder(&self, shape: Ty) -> Ty {
        match shape.lane() {
            Ty::i8 | Ty::i16 | Ty::i32 if self.is_legal(Ty::i32) => Ty::i32,
            Ty::i8 | Ty::i16 | Ty::i32 => Ty::i64,
            lane => lane,
        }
    }

    /// How a vector of `count` lanes of type `lane` crosses a call.
    pub fn vector_parts(&self, lane: Ty, count: u32) -> crate::cc::VectorParts {
        (self.target().hooks.lowering.vector_parts)(self, lane, count)
    }

    #[inline]
    pub(crate) fn reduced_registers(&self) -> Option<&'static crate::ReducedRegisters> {
        self.target().hooks.reduced_registers.filter(|reduced| self.has(reduced.feature))
    }

    /// Whether the CPU has `reg`.
    #[inline]
    pub fn has_register(&self, reg: Reg) -> bool {
        self.reduced_registers().is_none_or(|reduced| !reduced.absent.contains(reg))
    }

    /// The error for a use of `reg`, which the CPU lacks.
    pub fn why_no_register(&self, reg: Reg) -> String {
        let reducing = self.reduced_registers().map(|reduced| reduced.feature).unwrap_or_default();
        let feature = self.target().spell(reducing);
        format!("a CPU with {feature} has no register `{}`", self.reg(reg).name)
    }

    /// Refuses `reg` as the place of an operand or a variable, if compiled code cannot put one there.
    #[doc(hidden)]
    pub fn check_holds_values(&self, reg: Reg) -> Result<(), String> {
        if !self.has_register(reg) {
            Err(self.why_no_register(reg))
        } else if self.target.hooks.accumulator.is_some() && self.pair_address(reg).is_none() {
            let name = self.reg(reg).name;
            Err(format!(
                "`{name}` cannot hold a value: on an accumulator machine only pairs of cells do"
            ))
        } else {
            Ok(())
        }
    }

    /// The registers that a frame may take for itself, the best first.
    #[inline]
    pub fn scratch_registers(&self) -> &'static [Reg] {
        self.reduced_registers().map_or(self.target().frame.scratch, |reduced| reduced.scratch)
    }

    /// What the target says about `reg`.
    #[inline]
    pub fn reg(&self, reg: Reg) -> &'static RegInfo {
        &self.target.registers[reg.index()]
    }

    /// The register that `name` names, in any class.
    pub fn reg_named(&self, name: &str) -> Option<Reg> {
        let own = self
            .target
            .registers
            .iter()
            .position(|info| info.name == name || info.aliases.contains(&name));
        own.map(|index| Reg(index as u8)).or_else(|| {
            let in_class =
                |class: &&RegClass| Some(class.order[class.names.iter().position(|n| *n == name)?]);
            self.target.classes.iter().find_map(in_class)
        })
    }

    /// The register units of `reg`. Two registers overlap when they share one.
    #[inline]
    pub fn units(&self, reg: Reg) -> RegSet {
        self.units[reg.index()]
    }

    /// The register units of all of `regs`.
    #[inline]
    pub fn units_of(&self, regs: RegSet) -> RegSet {
        match self.has_overlapping_registers {
            true => regs.iter().fold(RegSet::EMPTY, |units, reg| units | self.units(reg)),
            false => regs,
        }
    }

    /// Whether any register is made of others.
    #[inline]
    pub fn has_overlapping_registers(&self) -> bool {
        self.has_overlapping_registers
    }

    /// The registers that always read as one value, with that value.
    #[inline]
    pub(crate) fn constant_registers(&self) -> &[(Reg, i64)] {
        &self.constant_registers
    }

    /// Whether `reg` holds one value wherever compiled code reads it.
    #[inline]
    pub fn is_constant(&self, reg: Reg) -> bool {
        self.constants.contains(reg)
    }

    /// Its register pairs, if it has any.
    #[doc(hidden)]
    #[inline]
    pub fn pairs(&self) -> Option<&Pairs> {
        self.pairs.as_ref()
    }

    /// Its carry chains, if its words are narrow and it has any.
    #[doc(hidden)]
    #[inline]
    pub fn chains(&self) -> Option<&Chains> {
        self.chains.as_ref()
    }

    /// Whether it has pairs or chains.
    #[doc(hidden)]
    #[inline]
    pub fn is_narrow(&self) -> bool {
        self.pairs.is_some() | self.chains.is_some()
    }

    /// Whether chains shift every way, and no instruction shifts by a variable.
    #[doc(hidden)]
    pub fn shifts_bit_by_bit(&self) -> bool {
        let kinds = [ChainKind::ShiftLeft, ChainKind::ShiftRight, ChainKind::ShiftRightSigned];
        self.chains().is_some_and(|chains| kinds.into_iter().all(|kind| chains.computes(kind)))
            && !self.rules().supports(crate::Op::shl, self.word(), Ty::none)
    }

    /// The registers that are allocated in no function.
    #[inline]
    pub fn reserved(&self) -> RegSet {
        self.reserved
    }

    /// Those of them that only the system or an option reserves.
    #[inline]
    pub fn fixed(&self) -> RegSet {
        self.fixed
    }

    /// Whether the triple names this system or environment, with any version: `linux`, `android`.
    pub fn is_for(&self, system: &str) -> bool {
        self.options.triple.split('-').skip(1).any(|part| part.starts_with(system))
    }

    /// Whether every register that a value of the class `inner` may get is in `outer`.
    #[inline]
    pub fn class_covers(&self, outer: &RegClass, inner: &RegClass) -> bool {
        (outer.members | self.reserved).covers(inner.members)
    }

    /// Whether the machine has `inst`.
    pub fn has_inst(&self, inst: &Inst) -> bool {
        let disabled = |name: &String| {
            name == inst.mnemonic
                || inst.means.first().is_some_and(|long| name == long.inst.mnemonic)
        };
        inst.requires.met_by(self.features) && !self.options.disabled_insts.iter().any(disabled)
    }

    /// Whether the machine has `inst`, and no erratum keeps the selector from it.
    pub(crate) fn may_select(&self, inst: &Inst) -> bool {
        self.has_inst(inst) && !self.avoids(inst) && self.target.selects_by(inst)
    }

    pub(crate) fn avoids(&self, inst: &Inst) -> bool {
        self.avoided.iter().any(|&avoided| std::ptr::eq(avoided, inst))
    }
}

impl Target {
    /// Every instruction, whatever features it needs.
    pub fn instructions(&self) -> impl Iterator<Item = &'static Inst> + use<> {
        self.extensions
            .iter()
            .flat_map(|extension| extension.instructions)
            .flat_map(|set| set.iter().copied())
    }

    /// Every alias of an instruction.
    pub(crate) fn assembly_aliases(&self) -> impl Iterator<Item = &'static crate::Alias> + use<> {
        self.extensions.iter().flat_map(|extension| extension.aliases).flat_map(|set| set.iter())
    }

    /// Every written pattern, whatever features it needs.
    pub fn patterns(&self) -> impl Iterator<Item = &'static Pattern> + use<> {
        self.extensions.iter().flat_map(|extension| extension.patterns).flat_map(|set| set.iter())
    }

    /// The rows that it adds to the support table.
    pub fn support_rows(&self) -> impl Iterator<Item = &'static Row> + use<> {
        self.extensions.iter().flat_map(|extension| extension.support)
    }

    /// What it does about each thing that a module may ask for.
    pub fn support(&self) -> Table {
        Table::new(self.support_rows())
    }

    /// Every feature.
    pub fn features(&self) -> impl Iterator<Item = &'static Feature> + use<> {
        self.extensions.iter().flat_map(|extension| extension.features)
    }

    /// `features` as `-mattr` takes them.
    pub(crate) fn spell(&self, features: Features) -> String {
        let named = self.features().filter(|feature| features.intersects(feature.bit));
        named.map(|feature| format!("+{}", feature.name)).collect::<Vec<_>>().join(",")
    }
}

fn resolve(target: &Target, ty: Ty) -> Ty {
    if ty == Ty::word { target.hooks.word } else { ty }
}

fn units_of(target: &Target, reg: Reg) -> RegSet {
    match target.registers[reg.index()].parts {
        [] => RegSet::of(&[reg]),
        parts => parts.iter().fold(RegSet::EMPTY, |units, &part| units | units_of(target, part)),
    }
}

fn resolve_features(target: &Target, options: &TargetOptions) -> Result<Features, String> {
    let mut features = match &options.cpu {
        None => target.cpus.first().map_or(Features::empty(), |cpu| cpu.features),
        Some(name) => match target.cpus.iter().find(|cpu| cpu.name == name) {
            Some(cpu) => cpu.features,
            None => {
                return Err(unknown("CPU", name, target, target.cpus.iter().map(|cpu| cpu.name)));
            }
        },
    };
    let named = |word: &str| {
        target.features().find(|feature| feature.name == word.trim_start_matches(['+', '-']))
    };
    for word in options.function_features.iter().chain(&options.features) {
        let Some(feature) = named(word) else { continue };
        if word.starts_with('-') {
            features = target.without(features, feature);
        } else {
            features |= target.implied_by(feature);
        }
    }
    features.set(Features::WORD64, target.hooks.word == Ty::i64);
    features.set(Features::BIG_ENDIAN, target.hooks.byte_order == crate::ByteOrder::Big);
    features.set(Features::PIC, options.relocation_model == RelocationModel::Pic);
    features.set(Features::MEDIUM_CODE, options.code_model == CodeModel::Medium);
    if features.intersects(Features::PIC | Features::MEDIUM_CODE) {
        features |= Features::RELATIVE;
    }
    Ok(features)
}

fn check_feature_bits(target: &Target) -> Result<(), String> {
    for (index, feature) in target.features().enumerate() {
        if let Some(other) = target.features().take(index).find(|other| other.bit == feature.bit) {
            let names = format!("`{}` and `{}`", other.name, feature.name);
            return Err(format!(
                "the features {names} have the same bit; number one set `from` a free bit"
            ));
        }
    }
    Ok(())
}

fn check_disabled(target: &Target, options: &TargetOptions) -> Result<(), String> {
    let exists =
        |name: &str| !name.is_empty() && target.instructions().any(|inst| inst.mnemonic == name);
    match options.disabled_insts.iter().find(|name| !exists(name)) {
        Some(name) => Err(format!("{} has no instruction `{name}` to disable", target.name)),
        None => Ok(()),
    }
}

fn resolve_abi(
    target: &'static Target,
    options: &TargetOptions,
    features: Features,
) -> Result<&'static Abi, String> {
    let named =
        |abi: &&Abi| options.abi.as_ref().is_none_or(|name| abi.names.contains(&name.as_str()));
    if let Some(abi) = target.abis.iter().filter(named).find(|abi| abi.requires.met_by(features)) {
        return Ok(abi);
    }
    let name = options.abi.as_deref().unwrap_or_default();
    let Some(abi) = target.abis.iter().rfind(named) else {
        return Err(unknown("ABI", name, target, target.abis.iter().map(|abi| abi.names[0])));
    };
    let name = abi.names[0];
    Err(match target.spell(abi.requires.none & features) {
        excluded if !excluded.is_empty() => format!("the ABI `{name}` does not go with {excluded}"),
        _ => format!("the ABI `{name}` needs -mattr={}", target.spell(abi.requires.all - features)),
    })
}

fn unknown<'a>(
    what: &str,
    name: &str,
    target: &Target,
    known: impl Iterator<Item = &'a str>,
) -> String {
    let mut known: Vec<_> = known.collect();
    known.dedup();
    format!("{} has no {what} `{name}`; it has {}", target.name, known.join(", "))
}
