//! What answers where there is no memory: a board's devices, the simulator's two ports, and the
//! registers that have an address.

use std::ops::Range;

use dagsmith_desc::Machine;
use dagsmith_desc::control::Exception;

use super::Stop;
use crate::board::{Device, Environment, Request};
use crate::{CONSOLE_PORT, EXIT_PORT};

pub(super) struct Bus {
    devices: Vec<Attached>,
    pub environment: Environment,
    console_port: u64,
    exit_port: u64,
    /// The addresses at which registers of the CPU answer.
    mapped: Vec<u64>,
    /// What the next read of those gives.
    pub latch: Option<u64>,
}

struct Attached {
    device: Box<dyn Device>,
    ranges: Vec<Range<u64>>,
    /// The number of its interrupt.
    interrupt: Option<u8>,
}

impl Bus {
    pub fn new(machine: &Machine) -> Bus {
        let mapped = machine.memories().mapped_registers.iter();
        Bus {
            devices: Vec::new(),
            environment: Environment {
                cycle: 0,
                byte_order: machine.target().hooks.byte_order,
                output: Vec::new(),
                input: Default::default(),
                input_ended: false,
            },
            console_port: machine.data_address(CONSOLE_PORT as u64),
            exit_port: machine.data_address(EXIT_PORT as u64),
            mapped: mapped.map(|part| machine.data_address(part.address)).collect(),
            latch: None,
        }
    }

    pub fn attach(&mut self, device: Box<dyn Device>, interrupt: Option<u8>) {
        self.devices.push(Attached { ranges: device.addresses(), device, interrupt });
    }

    #[inline]
    pub fn has_devices(&self) -> bool {
        !self.devices.is_empty()
    }

    fn device_at(&self, address: u64, bytes: u8) -> Option<usize> {
        let holds =
            |range: &Range<u64>| range.contains(&address) && range.end - address >= bytes.into();
        self.devices.iter().position(|attached| attached.ranges.iter().any(holds))
    }

    pub fn read(&mut self, address: u64, bytes: u8) -> Result<u64, Stop> {
        if self.mapped.contains(&address) {
            return self.latch.take().ok_or(Stop::Mapped { address, bytes });
        }
        let value = self.device_at(address, bytes).and_then(|index| {
            self.devices[index].device.read(address, bytes, &mut self.environment)
        });
        value.ok_or(Stop::Exception(Exception::LoadFault, address))
    }

    pub fn write(&mut self, address: u64, bytes: u8, value: u64) -> Result<(), Stop> {
        let fault = Stop::Exception(Exception::StoreFault, address);
        if let Some(index) = self.device_at(address, bytes) {
            let device = &mut self.devices[index].device;
            device.write(address, bytes, value, &mut self.environment).ok_or(fault)
        } else if address == self.console_port {
            self.environment.output.push(value as u8);
            Ok(())
        } else if address == self.exit_port {
            Err(Stop::Exit(value as u8))
        } else if self.mapped.contains(&address) {
            Ok(())
        } else {
            Err(fault)
        }
    }

    /// Whether a write to `address` needs neither the time nor a look at interrupts.
    pub fn is_plain_console(&self, address: u64) -> bool {
        address == self.console_port && !self.has_devices()
    }

    /// The earliest request for any interrupt that has its bit in `mask`.
    pub fn next_request(&self, mask: u64) -> Request {
        let unmasked = self.requests().filter(|&(number, _)| mask >> number & 1 != 0);
        unmasked.map(|(_, request)| request).min().unwrap_or(Request::Never)
    }

    /// A bit for each interrupt that is asked for now.
    pub fn pending(&self) -> u64 {
        let due = self.requests().filter(|&(_, it)| it <= Request::At(self.environment.cycle));
        due.fold(0, |bits, (number, _)| bits | 1 << number)
    }

    fn requests(&self) -> impl Iterator<Item = (u8, Request)> {
        let request = |it: &Attached| Some((it.interrupt?, it.device.request(&self.environment)));
        self.devices.iter().filter_map(request)
    }

    /// The count of the timer, or else of cycles.
    pub fn time(&self) -> u64 {
        let time = self.devices.iter().find_map(|it| it.device.time(&self.environment));
        time.unwrap_or(self.environment.cycle)
    }
}
