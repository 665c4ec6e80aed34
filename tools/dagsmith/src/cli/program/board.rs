//! `-board` and `-input`: the board that a program is linked for and run on, and what its UART receives.

use std::io;
use std::path::Path;
use std::sync::mpsc::{Receiver, TryRecvError};

use dagsmith_codegen::Compiler;
use dagsmith_desc::Machine;
use dagsmith_sim::{Board, Image, ImageFormat, Layout, Simulator};

use super::inputs::{Sources, about};
use super::{background, format_of};
use crate::cli::files::Input;
use crate::cli::{Exit, Result, Targets};

/// A board, and the file that its errors quote.
pub struct BoardFile {
    board: Board,
    file: Input,
}

impl BoardFile {
    /// Reads the file at `path`, if there is one, and fills in what `layout` leaves open.
    pub fn read(path: Option<&Path>, layout: &mut Layout) -> Result<Option<BoardFile>> {
        let Some(path) = path else { return Ok(None) };
        let file = Input::read(path)?;
        let board = Board::parse(&String::from_utf8_lossy(file.as_ref()))
            .map_err(|error| Exit::in_input(&error, &file))?;
        board.complete(layout);
        Ok(Some(BoardFile { board, file }))
    }

    pub fn has_uart(&self) -> bool {
        self.board.has_uart()
    }

    pub fn check(&self, machine: &Machine, image: &Image) -> Result {
        self.board.check(machine, image).map_err(|error| Exit::in_input(&error, &self.file))
    }
}

/// Builds `sources`, unless they are one flat image.
pub fn program(targets: Targets, sources: Sources, has_board: bool) -> Result<(Machine, Image)> {
    let (path, mut format) = match &sources.paths[..] {
        [path] if let Some(format) = format_of(path).filter(|&it| it != ImageFormat::Elf) => {
            (path, format)
        }
        _ => return sources.build(targets),
    };
    let file = Input::read(path)?;
    if dagsmith_sim::is_elf(file.as_ref()) {
        return sources.build(targets);
    } else if !has_board {
        return Err(Exit::error(format!("{} is a flat image, so it needs -board", file.name)));
    }
    let machine = Compiler::new(targets, sources.settings.options.clone())?.machine()?;
    if let ImageFormat::Verilog { word_bytes } = &mut format {
        *word_bytes = dagsmith_sim::MemoryKind::Code.word_bytes(&machine);
    }
    let image = Image::read_as(&machine, format, sources.layout.text.unwrap_or(0), file.as_ref());
    Ok((machine, image.map_err(about(&file))?))
}

/// A simulator at the start of `image`, on the board if there is one, whose UART has all of `input`.
pub fn simulator<'a>(
    machine: &'a Machine,
    image: &'a Image,
    board: Option<BoardFile>,
    input: Option<&Path>,
) -> Result<Simulator<'a>> {
    if input.is_some() && !board.as_ref().is_some_and(BoardFile::has_uart) {
        return Err(Exit::error("-input needs a -board that has a UART"));
    }
    let Some(BoardFile { board, file }) = board else { return Ok(Simulator::new(machine, image)) };
    let mut simulator = Simulator::on_board(machine, image, board)
        .map_err(|error| Exit::in_input(&error, &file))?;
    if let Some(path) = input {
        simulator.feed(Input::read(path)?.as_ref());
        simulator.end_input();
    }
    Ok(simulator)
}

/// Standard input, read on a thread of its own: a program that only prints must not wait for it.
pub struct Keyboard(Receiver<Vec<u8>>);

impl Keyboard {
    pub fn new() -> Keyboard {
        Keyboard(background::read(io::stdin()))
    }

    /// Gives `simulator` what has been typed. If it `awaits_input`, this waits too.
    pub fn feed(&self, simulator: &mut Simulator, awaits_input: bool) {
        let received = match awaits_input {
            true => self.0.recv().map_err(TryRecvError::from),
            false if simulator.unread_input() < background::CHUNK_BYTES => self.0.try_recv(),
            false => return,
        };
        match received {
            Ok(bytes) => simulator.feed(&bytes),
            Err(TryRecvError::Disconnected) => simulator.end_input(),
            Err(TryRecvError::Empty) => {}
        }
    }
}
