//! `dagsmith run --gdb` and `--debug`: connects the simulator's debuggers to a socket, a pipe or
//! the terminal.

use std::io::{self, BufRead, IsTerminal, Read, Write};
use std::net::{Ipv4Addr, TcpListener};
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::TryRecvError;

use dagsmith_sim::{DebugError, Debugger, Ending, GdbServer, Prompt, Terminal};

use super::background;
use crate::cli::args::Verdict;
use crate::cli::{Exit, Result, console, files, temporary};

/// Who controls the program.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    Prompt,
    GdbOnPort(u16),
    GdbOnStandardStreams,
}

/// The value of `--gdb`.
pub fn gdb_mode(text: &str) -> Verdict<Mode> {
    if text == "-" {
        return Ok(Mode::GdbOnStandardStreams);
    }
    let (host, port) = text.rsplit_once(':').unwrap_or(("", text));
    if !matches!(host, "" | "localhost" | "127.0.0.1") {
        return Err(format!("gdb is served on 127.0.0.1 only, not on `{host}`"));
    }
    let port = port.parse().map_err(|_| format!("`{text}` is neither a port nor `-`"))?;
    Ok(Mode::GdbOnPort(port))
}

impl From<DebugError> for Exit {
    fn from(error: DebugError) -> Exit {
        Exit::error(error)
    }
}

/// Runs a session, and gives the command's status; or `None` if the program is to run on alone.
pub fn session(mode: Mode, debugger: Debugger) -> Result<Option<u8>> {
    let ending = match mode {
        Mode::Prompt => return prompt(debugger).map(Some),
        Mode::GdbOnPort(port) => serve_port(GdbServer::new(debugger)?, port)?,
        // gdb shows what its child writes to standard error.
        Mode::GdbOnStandardStreams => {
            serve(GdbServer::new(debugger)?, io::stdin(), io::stdout(), io::stderr())?
        }
    };
    match ending {
        Ending::Exited(status) => Ok(Some(status)),
        Ending::Faulted(_) => Ok(Some(1)),
        // A gdb that quits detaches, and then waits for its child to end.
        Ending::Detached if mode != Mode::GdbOnStandardStreams => Ok(None),
        Ending::Detached | Ending::Killed => Ok(Some(0)),
    }
}

fn serve_port(server: GdbServer, port: u16) -> Result<Ending> {
    let accept = || {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port))?;
        console::eprint(&format!("waiting for gdb: target remote {}\n", listener.local_addr()?));
        let (stream, _) = listener.accept()?;
        stream.set_nodelay(true)?;
        io::Result::Ok((stream.try_clone()?, stream))
    };
    let (from_gdb, to_gdb) =
        accept().map_err(|error| Exit::error(format!("cannot listen on port {port}: {error}")))?;
    serve(server, from_gdb, to_gdb, io::stdout())
}

fn serve(
    mut server: GdbServer,
    from_gdb: impl Read + Send + 'static,
    mut to_gdb: impl Write,
    mut console: impl Write,
) -> Result<Ending> {
    let closed = || Exit::error("gdb has closed the connection");
    // gdb's Ctrl-C must arrive while the program runs.
    let incoming = background::read(from_gdb);
    loop {
        match server.is_running() {
            false => server.receive(&incoming.recv().map_err(|_| closed())?)?,
            true => match incoming.try_recv() {
                Ok(bytes) => server.receive(&bytes)?,
                Err(TryRecvError::Empty) => server.run()?,
                Err(TryRecvError::Disconnected) => return Err(closed()),
            },
        }
        let printed = console.write_all(&server.take_console()).and_then(|()| console.flush());
        printed.map_err(|error| Exit::error(format!("cannot write the output: {error}")))?;
        // Once gdb has heard that the program is dead, it shows nothing more from its child.
        if let Some(Ending::Faulted(fault)) = server.ending() {
            console::eprint(&format!("{}\n", Exit::error(fault).into_message()));
        }
        let sent = to_gdb.write_all(&server.take_reply()).and_then(|()| to_gdb.flush());
        if let Some(ending) = server.ending() {
            return Ok(ending.clone());
        }
        sent.map_err(|_| closed())?;
    }
}

struct StandardOutput {
    interrupted: Arc<AtomicBool>,
    /// The first write that failed. It stops the program as Ctrl-C does.
    written: Result,
}

impl Terminal for StandardOutput {
    fn write(&mut self, bytes: &[u8]) {
        if self.written.is_ok() {
            self.written = files::write("-".as_ref(), |out| out.write_all(bytes));
        }
    }

    fn is_interrupted(&mut self) -> bool {
        self.written.is_err() || self.interrupted.load(Ordering::Relaxed)
    }

    fn source(&mut self, path: &Path) -> Option<String> {
        // The path comes from the program, and may be that of a device.
        let bytes = path.is_file().then(|| std::fs::read(path).ok())??;
        Some(String::from_utf8_lossy(&bytes).into_owned())
    }
}

/// Takes commands from standard input. In a script, the first error is the end.
fn prompt(debugger: Debugger) -> Result<u8> {
    let is_interactive = io::stdin().is_terminal();
    let interrupted = temporary::catch_interrupts()
        .map_err(|error| Exit::error(format!("cannot catch Ctrl-C: {error}")))?;
    let mut output = StandardOutput { interrupted: interrupted.clone(), written: Ok(()) };
    let mut prompt = Prompt::new(debugger, &mut output)?;
    let mut lines = (1..).zip(io::stdin().lock().split(b'\n'));
    while !prompt.is_over() {
        if is_interactive {
            console::eprint("(dagsmith) ");
        }
        let Some((number, line)) = lines.next() else { break };
        let line = line.map_err(|error| Exit::error(format!("cannot read <stdin>: {error}")))?;
        let line = String::from_utf8_lossy(&line);
        interrupted.store(false, Ordering::Relaxed);
        let done = match line.trim_start_matches('\u{feff}').trim() {
            "" if is_interactive => prompt.repeat_step(),
            command => prompt.execute(command),
        };
        match done {
            Ok(()) => {}
            Err(error) if is_interactive => console::eprint(&format!("error: {error}\n")),
            Err(error) => return Err(Exit::error(format!("<stdin>:{number}: {error}"))),
        }
    }
    let outcome = prompt.outcome();
    output.written?;
    outcome.unwrap_or(Ok(0)).map_err(Exit::error)
}
