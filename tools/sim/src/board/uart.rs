//! A UART with the registers of the 16550, which sends at once and never loses a byte.

use std::ops::Range;

use super::{Device, Environment, Request};

pub(super) const REGISTER_COUNT: u64 = 8;

const DATA: usize = 0;
const INTERRUPT_ENABLE: usize = 1;
/// Read, it identifies the interrupt; written, it controls the FIFOs.
const INTERRUPT_ID: usize = 2;
const LINE_CONTROL: usize = 3;
pub(super) const LINE_STATUS: usize = 5;
const MODEM_STATUS: usize = 6;

// In the interrupt enable register
const ON_RECEIVED: u8 = 1;
const ON_SENT: u8 = 2;
/// In the line control register: the first two registers are the divisor of the baud rate.
const DIVISOR_LATCH: u8 = 0x80;
// In the line status register
const DATA_READY: u8 = 1;
const BREAK: u8 = 0x10;
const TRANSMITTER_EMPTY: u8 = 0x60;
/// In the modem status register: carrier detect, data set ready and clear to send.
const CONNECTED: u8 = 0xb0;

#[derive(Default)]
pub(super) struct Uart {
    address: u64,
    /// The bytes from one register to the next.
    stride: u64,
    /// What was last written to each register.
    written: [u8; REGISTER_COUNT as usize],
    divisor: [u8; 2],
    /// The transmitter has become empty, and the program has not yet been told.
    has_sent: bool,
}

impl Uart {
    pub fn new(address: u64, stride: u64) -> Uart {
        Uart { address, stride, ..Uart::default() }
    }

    /// The register that starts at `address`.
    fn register(&self, address: u64) -> Option<usize> {
        let offset = address - self.address;
        offset.is_multiple_of(self.stride).then_some((offset / self.stride) as usize)
    }

    fn is_divisor(&self, register: usize) -> bool {
        register < self.divisor.len() && self.written[LINE_CONTROL] & DIVISOR_LATCH != 0
    }

    fn enables(&self, interrupt: u8) -> bool {
        self.written[INTERRUPT_ENABLE] & interrupt != 0
    }

    fn identify_interrupt(&mut self, environment: &Environment) -> u8 {
        let fifos = if self.written[INTERRUPT_ID] & 1 != 0 { 0xc0 } else { 0 };
        if self.enables(ON_RECEIVED) && !environment.input.is_empty() {
            fifos | 4
        } else if self.enables(ON_SENT) && std::mem::take(&mut self.has_sent) {
            fifos | 2
        } else {
            fifos | 1
        }
    }
}

impl Device for Uart {
    fn addresses(&self) -> Vec<Range<u64>> {
        std::iter::once(self.address..self.address + REGISTER_COUNT * self.stride).collect()
    }

    fn read(&mut self, address: u64, _: u8, environment: &mut Environment) -> Option<u64> {
        let Some(register) = self.register(address) else { return Some(0) };
        let value = match register {
            _ if self.is_divisor(register) => self.divisor[register],
            DATA => environment.input.pop_front().unwrap_or(0),
            INTERRUPT_ID => self.identify_interrupt(environment),
            LINE_STATUS if !environment.input.is_empty() => TRANSMITTER_EMPTY | DATA_READY,
            LINE_STATUS if environment.input_ended => TRANSMITTER_EMPTY | BREAK,
            LINE_STATUS => TRANSMITTER_EMPTY,
            MODEM_STATUS => CONNECTED,
            _ => self.written[register],
        };
        Some(value.into())
    }

    fn write(
        &mut self,
        address: u64,
        _: u8,
        value: u64,
        environment: &mut Environment,
    ) -> Option<()> {
        let Some(register) = self.register(address) else { return Some(()) };
        let value = value as u8;
        match register {
            _ if self.is_divisor(register) => self.divisor[register] = value,
            DATA => {
                environment.output.push(value);
                self.has_sent = true;
            }
            INTERRUPT_ENABLE => {
                self.has_sent |= !self.enables(ON_SENT);
                self.written[register] = value & 0x0f;
            }
            _ => self.written[register] = value,
        }
        Some(())
    }

    fn request(&self, environment: &Environment) -> Request {
        let listens = self.enables(ON_RECEIVED);
        if listens && !environment.input.is_empty() || self.enables(ON_SENT) && self.has_sent {
            Request::At(0)
        } else if listens && !environment.input_ended {
            Request::OnInput
        } else {
            Request::Never
        }
    }
}
