//! The map of a link: how full the regions are, what went where, and what was left out.

use rustc_hash::FxHashMap;

use super::addresses::{OutputSection, Piece, Placement};
use super::object::{Origin, State};
use super::symbols::{Global, Linker, SectionRef, SymbolRef};

pub(super) fn write(linker: &Linker, placement: &Placement) -> String {
    let mut symbols: FxHashMap<SectionRef, Vec<SymbolRef>> = FxHashMap::default();
    for at in linker.named_symbols() {
        if let Some(home) = linker.home(at) {
            symbols.entry(home).or_default().push(at);
        }
    }
    let width = (linker.machine.pointer().bits() as usize / 4).max(8);
    let mut map = Map { linker, symbols, width, text: String::new() };
    map.regions(placement);
    map.title("Sections", &["Address", "Load", "Size"]);
    for section in placement.sections.iter().filter(|section| section.size > 0) {
        map.section(section);
    }
    map.linker_symbols();
    map.members();
    map.dropped("Unused sections", State::Unused);
    map.dropped("Discarded sections", State::Discarded);
    map.text.trim_start().to_owned()
}

struct Map<'a> {
    linker: &'a Linker<'a>,
    symbols: FxHashMap<SectionRef, Vec<SymbolRef>>,
    /// The digits of a number.
    width: usize,
    text: String,
}

impl Map<'_> {
    fn title(&mut self, title: &str, columns: &[&str]) {
        self.text += &format!("\n{title}\n");
        if !columns.is_empty() {
            let cells: Vec<_> = columns.iter().map(|it| format!("{it:>0$}", self.width)).collect();
            self.text += &format!("{}\n", cells.join(" "));
        }
    }

    fn row(&mut self, numbers: &[u64], indent: usize, label: &str) {
        for number in numbers {
            self.text += &format!("{number:0$x} ", self.width);
        }
        self.text += &format!("{:indent$} {label}\n", "");
    }

    fn regions(&mut self, placement: &Placement) {
        if !placement.regions.is_empty() {
            self.title("Regions", &["Origin", "Length", "Used"]);
        }
        for region in &placement.regions {
            let used = region.used_end - region.origin;
            let share = 100.0 * used as f64 / region.length.max(1) as f64;
            self.row(
                &[region.origin, region.length, used],
                0,
                &format!("{} ({share:.1}%)", region.name),
            );
        }
    }

    fn section(&mut self, section: &OutputSection) {
        let load_address = if section.has_bytes { section.load_address } else { section.address };
        let place = |offset: u64, size| [section.address + offset, load_address + offset, size];
        self.row(&place(0, section.size), 0, &section.name);
        for &(offset, ref piece) in &section.pieces {
            match *piece {
                Piece::Gap { size, .. } => self.row(&place(offset, size), 2, "(gap)"),
                Piece::Datum { bytes, value } => {
                    self.row(&place(offset, bytes.into()), 2, &format!("(the number {value:#x})"));
                }
                Piece::Input(at) => {
                    let size = self.linker.section(at).size;
                    let mut symbols = self.symbols.remove(&at).unwrap_or_default();
                    if size > 0 || !symbols.is_empty() {
                        self.row(&place(offset, size), 2, &self.name(at));
                    }
                    symbols.sort_by_key(|&at| self.linker.symbol(at).value);
                    for symbol in symbols.into_iter().map(|at| self.linker.symbol(at)) {
                        self.row(
                            &place(offset + symbol.value.min(size), symbol.size),
                            4,
                            &symbol.name,
                        );
                    }
                }
            }
        }
    }

    fn name(&self, at: SectionRef) -> String {
        format!("{}:({})", self.linker.objects[at.object].name, self.linker.section(at).name)
    }

    fn linker_symbols(&mut self) {
        self.title("Symbols of the script and the linker", &["Value"]);
        for (name, global) in &self.linker.globals {
            if let Global::Address(address) = *global {
                self.row(&[address], 0, name);
            }
        }
    }

    fn members(&mut self) {
        let mut lines = String::new();
        for object in &self.linker.objects {
            if let Origin::Member { wanted, .. } = &object.origin {
                lines += &format!("  {}, for {wanted}\n", object.name);
            }
        }
        if !lines.is_empty() {
            self.title("Members of archives", &[]);
            self.text += &lines;
        }
    }

    fn dropped(&mut self, title: &str, state: State) {
        let linker = self.linker;
        let mut sections =
            linker.sections(state).filter(|&at| linker.section(at).size > 0).peekable();
        if sections.peek().is_some() {
            self.title(title, &["Size"]);
        }
        for at in sections {
            self.row(&[linker.section(at).size], 0, &self.name(at));
        }
    }
}
