//! gdb's remote protocol, as a state machine that is given bytes and answers with bytes.

mod executable;
mod points;
mod registers;
mod target;

use std::convert::Infallible;

use gdbstub::conn::Connection;
use gdbstub::stub::state_machine::GdbStubStateMachine as Protocol;
use gdbstub::stub::{DisconnectReason, GdbStub, GdbStubError};

use super::{DebugError, Debugger, Result};
use crate::Fault;
use target::Stub;

/// The server's side of one session with gdb.
///
/// Its caller gives it what gdb sends, calls [`run`](GdbServer::run) while it
/// [is running](GdbServer::is_running), and passes on its [reply](GdbServer::take_reply), until it
/// has an [ending](GdbServer::ending).
pub struct GdbServer<'s, 'a> {
    stub: Stub<'s, 'a>,
    /// `None` once the session is over.
    protocol: Option<Protocol<'static, Stub<'s, 'a>, Reply>>,
    reply: Vec<u8>,
    ending: Option<Ending>,
}

/// How a session with gdb ends.
#[derive(Clone, PartialEq, Eq, Debug)]
pub enum Ending {
    /// The program has exited with this status.
    Exited(u8),
    /// gdb has let a fault take its course.
    Faulted(Fault),
    /// gdb has killed the program.
    Killed,
    /// gdb has left the program to run on.
    Detached,
}

/// What has been written for gdb.
struct Reply(Vec<u8>);

impl Connection for Reply {
    type Error = Infallible;

    fn write(&mut self, byte: u8) -> std::result::Result<(), Infallible> {
        self.0.push(byte);
        Ok(())
    }

    fn flush(&mut self) -> std::result::Result<(), Infallible> {
        Ok(())
    }
}

impl From<GdbStubError<Infallible, Infallible>> for DebugError {
    fn from(error: GdbStubError<Infallible, Infallible>) -> DebugError {
        DebugError(format!("cannot follow gdb's remote protocol: {error}"))
    }
}

impl<'s, 'a> GdbServer<'s, 'a> {
    /// A server whose program is stopped. It is an error if gdb does not know the target.
    pub fn new(debugger: Debugger<'s, 'a>) -> Result<Self> {
        let mut stub = Stub::new(debugger)?;
        let protocol = GdbStub::new(Reply(Vec::new())).run_state_machine(&mut stub)?;
        Ok(GdbServer { stub, protocol: Some(protocol), reply: Vec::new(), ending: None })
    }

    /// Acts on bytes from gdb. After an error the session is over.
    pub fn receive(&mut self, bytes: &[u8]) -> Result {
        for &byte in bytes {
            let next = match self.protocol.take() {
                Some(Protocol::Idle(idle)) => idle.incoming_data(&mut self.stub, byte)?,
                Some(Protocol::Running(running)) => running.incoming_data(&mut self.stub, byte)?,
                _ => break,
            };
            self.enter(next)?;
        }
        Ok(())
    }

    /// Whether gdb is waiting for the program to stop.
    pub fn is_running(&self) -> bool {
        matches!(self.protocol, Some(Protocol::Running(_)))
    }

    /// Lets a running program go on for a moment.
    pub fn run(&mut self) -> Result {
        match self.protocol.take() {
            Some(Protocol::Running(running)) => match self.stub.run() {
                Some(reason) => {
                    let next = running.report_stop(&mut self.stub, reason)?;
                    return self.enter(next);
                }
                None => self.protocol = Some(running.into()),
            },
            other => self.protocol = other,
        }
        Ok(())
    }

    /// Takes the bytes that are to be sent to gdb.
    pub fn take_reply(&mut self) -> Vec<u8> {
        std::mem::take(&mut self.reply)
    }

    /// Takes what the program has printed.
    pub fn take_console(&mut self) -> Vec<u8> {
        std::mem::take(&mut self.stub.debugger.console)
    }

    /// How the session has ended, once it has.
    pub fn ending(&self) -> Option<&Ending> {
        self.ending.as_ref()
    }

    /// Collects the reply, and passes through the states that wait for nothing.
    fn enter(&mut self, mut state: Protocol<'static, Stub<'s, 'a>, Reply>) -> Result {
        let reply = match &mut state {
            Protocol::Idle(it) => it.borrow_conn(),
            Protocol::Running(it) => it.borrow_conn(),
            Protocol::CtrlCInterrupt(it) => it.borrow_conn(),
            Protocol::Disconnected(it) => it.borrow_conn(),
        };
        self.reply.append(&mut reply.0);
        match state {
            Protocol::CtrlCInterrupt(interrupt) => {
                let next =
                    interrupt.interrupt_handled(&mut self.stub, Some(target::INTERRUPTED))?;
                return self.enter(next);
            }
            Protocol::Disconnected(over) => {
                self.ending = Some(match over.get_reason() {
                    DisconnectReason::TargetExited(status) => Ending::Exited(status),
                    DisconnectReason::TargetTerminated(_) => {
                        self.stub.fault.take().map_or(Ending::Killed, Ending::Faulted)
                    }
                    DisconnectReason::Disconnect => Ending::Detached,
                    DisconnectReason::Kill => {
                        // gdb waits for an answer to `vKill`, which gdbstub gives only in extended mode.
                        self.reply.extend(b"$OK#9a");
                        Ending::Killed
                    }
                });
            }
            waiting => self.protocol = Some(waiting),
        }
        Ok(())
    }
}
