//! The line table of an image: from addresses to lines of source, and back.

use std::ops::Range;
use std::path::{Path, PathBuf};

use dagsmith_desc::Machine;
use indexmap::IndexSet;

use super::source::{Reader, load};
use crate::Image;
use crate::image::Names;

/// A line of a source file.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Line {
    /// An index into [`LineTable::files`].
    pub file: usize,
    /// From 1.
    pub number: u64,
}

/// The instructions that come from one place in the source.
struct Row {
    addresses: Range<u64>,
    line: Line,
    column: gimli::ColumnType,
    is_statement: bool,
    ends_prologue: bool,
}

#[derive(Default)]
pub(super) struct LineTable {
    pub files: IndexSet<PathBuf>,
    /// In the order of their addresses. Code that belongs to no line has none.
    rows: Vec<Row>,
}

impl LineTable {
    pub fn read(machine: &Machine, image: &Image) -> gimli::Result<LineTable> {
        let dwarf = load(machine, image)?;
        let mut table = LineTable::default();
        let mut headers = dwarf.units();
        while let Some(header) = headers.next()? {
            table.add_unit(dwarf.unit(header)?.unit_ref(&dwarf), image)?;
        }
        table.rows.sort_by_key(|row| row.addresses.start);
        Ok(table)
    }

    fn add_unit(&mut self, unit: gimli::UnitRef<Reader>, image: &Image) -> gimli::Result<()> {
        let Some(program) = unit.line_program.clone() else { return Ok(()) };
        let (program, sequences) = program.sequences()?;
        let header = program.header();
        let mut files = Vec::new();
        // Files count from 0 since DWARF 5, and from 1 before.
        for index in 0..=header.file_names().len() as u64 {
            let path = header.file(index).map(|file| path(unit, header, file)).transpose()?;
            files.push(path.map(|path| self.files.insert_full(path).0));
        }
        // GNU ld leaves the rows of discarded functions at address 0.
        let is_kept = |start| start != 0 || image.names.before(0).is_some();
        for sequence in sequences.iter().filter(|sequence| is_kept(sequence.start)) {
            let mut rows = program.resume_from(sequence);
            let mut open: Option<Row> = None;
            while let Some((_, row)) = rows.next_row()? {
                let address = row.address();
                let mut ends_prologue = row.prologue_end();
                match open.take() {
                    Some(last) if last.addresses.start < address => {
                        self.rows.push(Row { addresses: last.addresses.start..address, ..last });
                    }
                    Some(empty) => ends_prologue |= empty.ends_prologue,
                    None => {}
                }
                let file = files.get(row.file_index() as usize).copied().flatten();
                open = file.zip(row.line()).map(|(file, number)| Row {
                    addresses: address..address,
                    line: Line { file, number: number.get() },
                    column: row.column(),
                    is_statement: row.is_stmt(),
                    ends_prologue,
                });
            }
        }
        Ok(())
    }

    pub fn is_empty(&self) -> bool {
        self.rows.is_empty()
    }

    fn row_at(&self, address: u64) -> Option<&Row> {
        let before = self.rows.partition_point(|row| row.addresses.start <= address);
        self.rows[..before].last().filter(|row| row.addresses.contains(&address))
    }

    /// The line of the instruction at `address`.
    pub fn line_at(&self, address: u64) -> Option<Line> {
        self.row_at(address).map(|row| row.line)
    }

    /// The line of the statement that starts at `address`, unless that is in a prologue.
    pub fn statement_at(&self, address: u64, names: &Names) -> Option<Line> {
        let row = self.row_at(address)?;
        let starts = row.is_statement && row.addresses.start == address;
        (starts && self.after_prologue(address, names) == address).then_some(row.line)
    }

    /// `address`, or if that is in the prologue of a function, the end of the prologue.
    pub fn after_prologue(&self, address: u64, names: &Names) -> u64 {
        let Some(function) = names.before(address) else { return address };
        let first = self.rows.partition_point(|row| row.addresses.start < function.address);
        let is_inside = |row: &&Row| row.addresses.start - function.address < function.size;
        let body = self.rows[first..].iter().take_while(is_inside).find(|row| row.ends_prologue);
        body.map_or(address, |row| row.addresses.start.max(address))
    }

    /// The files whose paths end in `name`.
    pub fn files_named(&self, name: &str) -> Vec<usize> {
        let name = Path::new(name);
        let name = name.strip_prefix(".").unwrap_or(name);
        (0..self.files.len()).filter(|&file| self.files[file].ends_with(name)).collect()
    }

    /// Where the code of `line` starts, or that of the next line that has any.
    ///
    /// A line has several rows: a `for` has its start, its test and its step, which differ in their
    /// columns. Each function gives its first row, and the copies of that which inlining or
    /// unrolling have made.
    pub fn addresses_of(&self, line: Line, names: &Names) -> Vec<u64> {
        let statements = self.rows.iter().filter(|row| row.is_statement);
        let later = statements.clone().map(|row| row.line);
        let later = later.filter(|it| it.file == line.file && it.number >= line.number);
        let Some(line) = later.min_by_key(|it| it.number) else { return Vec::new() };
        let function = |row: &Row| names.before(row.addresses.start).map(|name| name.address);
        let mut addresses = Vec::new();
        let mut first: Option<&Row> = None;
        let mut previous = None;
        for row in statements {
            if row.line == line {
                match first.filter(|first| function(first) == function(row)) {
                    Some(first) if first.column != row.column || previous == Some(line) => continue,
                    Some(_) => {}
                    None => first = Some(row),
                }
                addresses.push(self.after_prologue(row.addresses.start, names));
            }
            previous = Some(row.line);
        }
        addresses.dedup();
        addresses
    }
}

/// A file's name after its folder and the folder of the compilation. An absolute part starts anew.
pub(super) fn path<'a>(
    unit: gimli::UnitRef<Reader<'a>>,
    header: &gimli::LineProgramHeader<Reader<'a>>,
    file: &gimli::FileEntry<Reader<'a>>,
) -> gimli::Result<PathBuf> {
    let folder = file.directory(header).filter(|_| file.directory_index() != 0);
    let folder = folder.map(|folder| unit.attr_string(folder)).transpose()?;
    let parts = [unit.comp_dir, folder, Some(unit.attr_string(file.path_name())?)];
    Ok(parts.iter().flatten().map(|part| part.to_string_lossy().into_owned()).collect())
}
