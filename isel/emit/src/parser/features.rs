//! Reads `.option`, `.arch`, `.attribute` and their like, which change the machine that instructions are read for.

use std::ops::Deref;
use std::sync::Arc;

use dagsmith_desc::object::{Attribute, AttributeValue};
use dagsmith_desc::{Features, Machine, RelocationModel};
use dagsmith_ir::{Error, Result, bail};

use super::{AsmParser, Cursor};

/// The machine that assembly starts with, or one that it asked for.
#[derive(Clone)]
pub(super) enum MachineRef<'a> {
    Base(&'a Machine),
    Other(Arc<Machine>),
}

impl Deref for MachineRef<'_> {
    type Target = Machine;

    fn deref(&self) -> &Machine {
        match self {
            MachineRef::Base(machine) => machine,
            MachineRef::Other(machine) => machine,
        }
    }
}

pub(super) struct Machines<'a> {
    base: &'a Machine,
    current: MachineRef<'a>,
    pushed: Vec<MachineRef<'a>>,
    /// The features under which instructions have been read.
    used: Features,
}

/// A machine like `base` with `features` and then `changes`.
fn variant(
    base: &Machine,
    features: Features,
    changes: &[String],
    abi: Option<String>,
) -> Result<Machine> {
    let mut options = base.options().clone();
    let all = || base.target().features();
    let off = all().map(|feature| format!("-{}", feature.name));
    let on = all()
        .filter(|feature| features.contains(feature.bit))
        .map(|feature| format!("+{}", feature.name));
    options.features = off.chain(on).chain(changes.iter().cloned()).collect();
    options.relocation_model = if features.contains(Features::PIC) {
        RelocationModel::Pic
    } else {
        RelocationModel::Static
    };
    options.abi = abi;
    options.struct_value_reg = None;
    Machine::new(base.target(), options).map_err(Error::new)
}

impl<'a> Machines<'a> {
    pub fn new(base: &'a Machine) -> Self {
        Machines {
            base,
            current: MachineRef::Base(base),
            pushed: Vec::new(),
            used: Features::empty(),
        }
    }

    pub fn current(&self) -> MachineRef<'a> {
        self.current.clone()
    }

    pub fn comment(&self) -> &'static str {
        self.base.target().object.comment
    }

    pub fn predefined(&self) -> &'static [(&'static str, i64)] {
        self.base.target().object.predefined
    }

    pub fn note_use(&mut self) {
        self.used |= self.current.features();
    }

    /// The machine that describes the object.
    pub fn whole(&self) -> Result<Machine> {
        let outermost = self.pushed.first().unwrap_or(&self.current);
        variant(self.base, self.used | outermost.features(), &[], self.base.options().abi.clone())
    }
}

impl<'a> AsmParser<'a> {
    fn choose(&mut self, choice: MachineRef<'a>) {
        self.out.set_machine(&choice);
        self.machines.current = choice;
    }

    fn change_features(&mut self, features: Features, changes: &[String]) -> Result<()> {
        /// Assembly goes back and forth between a few machines.
        const KEPT: usize = 16;
        /// Making a machine and its tables costs as much as reading this much text.
        const COST: u64 = 1 << 12;
        let base = self.machines.base;
        let known = &mut self.definitions.machines;
        let machine = variant(base, features, changes, None)?;
        let choice = match known.iter().find(|other| other.features() == machine.features()) {
            _ if machine.features() == base.features() => MachineRef::Base(base),
            Some(other) => MachineRef::Other(other.clone()),
            None => {
                self.input.charge(COST)?;
                known.truncate(KEPT);
                MachineRef::Other(known.insert_mut(0, Arc::new(machine)).clone())
            }
        };
        self.choose(choice);
        Ok(())
    }

    pub(super) fn option(&mut self, cursor: &mut Cursor) -> Result<()> {
        let word = cursor.word();
        let machine = self.machines.current();
        let features = machine.features();
        match word {
            "push" => self.machines.pushed.push(machine),
            "pop" => {
                let Some(earlier) = self.machines.pushed.pop() else {
                    bail!("there is no `.option push` before this")
                };
                self.choose(earlier);
            }
            "pic" => self.change_features(features | Features::PIC, &[])?,
            "nopic" => self.change_features(features - Features::PIC, &[])?,
            "arch" => {
                cursor.expect(",")?;
                cursor.list(|cursor| {
                    self.architecture(cursor.take_while(|c| c != ',').trim_ascii())
                })?;
            }
            _ => {
                let (sign, bare) = word.strip_prefix("no").map_or(('+', word), |bare| ('-', bare));
                let Some(option) =
                    machine.target().object.options.iter().find(|option| option.word == bare)
                else {
                    bail!("{} has no option `{word}`", machine.target().name);
                };
                self.change_features(features, &[format!("{sign}{}", option.feature)])?;
            }
        }
        Ok(())
    }

    /// `.arch`, `.arch_extension` or `.cpu`.
    pub(super) fn feature_directive(&mut self, name: &str, cursor: &mut Cursor) -> Result<()> {
        let machine = self.machines.current();
        let Some(follow) = machine.target().object.feature_directive else {
            bail!("the directive `{name}` is not supported");
        };
        let changes = follow(&machine, name, cursor.take_rest()).map_err(Error::new)?;
        self.change_features(machine.features(), &changes)
    }

    /// Follows `+feature`, `-feature`, or the name of a whole instruction set.
    fn architecture(&mut self, name: &str) -> Result<()> {
        let machine = self.machines.current();
        let changes = match machine.target().object.attributes {
            Some(format) if !name.starts_with(['+', '-']) => {
                (format.features)(&machine, name).map_err(Error::new)?
            }
            _ => vec![name.to_owned()],
        };
        self.change_features(machine.features(), &changes)
    }

    pub(super) fn attribute(&mut self, cursor: &mut Cursor) -> Result<()> {
        let target = self.machines.base.target();
        let Some(format) = target.object.attributes else {
            bail!("{} has no attributes", target.name)
        };
        let mut ahead = cursor.clone();
        let word = ahead.word();
        let tag = match format.tags.iter().find(|(name, _)| *name == word) {
            Some(&(_, tag)) => {
                *cursor = ahead;
                tag
            }
            None => self.bounded(cursor)?,
        };
        cursor.expect(",")?;
        let value = if cursor.rest().starts_with('"') {
            AttributeValue::Text(String::from_utf8_lossy(&cursor.string()?).replace('\0', ""))
        } else {
            AttributeValue::Number(self.bounded(cursor)?)
        };
        match value {
            AttributeValue::Text(name) if tag == format.arch_tag => self.architecture(&name)?,
            value => _ = self.attributes.insert(tag, value),
        }
        Ok(())
    }

    /// The attributes that the source set, over those that its features imply.
    pub(super) fn all_attributes(&self, implied: Vec<Attribute>) -> Vec<Attribute> {
        let mut all: std::collections::BTreeMap<_, _> =
            implied.into_iter().map(|attribute| (attribute.tag, attribute.value)).collect();
        all.extend(self.attributes.clone());
        all.into_iter().map(|(tag, value)| Attribute { tag, value }).collect()
    }
}
