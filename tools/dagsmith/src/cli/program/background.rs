//! Reading on a thread of its own, so that a simulated program runs on while nothing arrives.

use std::io::{ErrorKind, Read};
use std::sync::mpsc::{self, Receiver};

/// The most that is read ahead of the receiver.
pub const CHUNK_BYTES: usize = 1 << 16;

/// The bytes of `source` as they come. The channel closes at its end, or at an error.
pub fn read(mut source: impl Read + Send + 'static) -> Receiver<Vec<u8>> {
    let (sender, receiver) = mpsc::sync_channel(0);
    std::thread::spawn(move || {
        let mut buffer = vec![0; CHUNK_BYTES];
        loop {
            match source.read(&mut buffer) {
                Ok(count @ 1..) if sender.send(buffer[..count].to_vec()).is_ok() => {}
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                _ => break,
            }
        }
    });
    receiver
}
