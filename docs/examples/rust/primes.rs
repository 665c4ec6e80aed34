//! Prints through `core::fmt` and the runtime's `putchar`.
#![no_std]
#![no_main]

use core::ffi::c_int;
use core::fmt::{self, Write};
use core::hint::black_box;

unsafe extern "C" {
    safe fn putchar(character: c_int) -> c_int;
    safe fn abort() -> !;
}

struct Console;

impl Write for Console {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        for byte in text.bytes() {
            putchar(byte.into());
        }
        Ok(())
    }
}

#[panic_handler]
fn panic(info: &core::panic::PanicInfo) -> ! {
    let _ = writeln!(Console, "{info}");
    abort()
}

#[unsafe(no_mangle)]
extern "C" fn main() -> c_int {
    let mut primes = [0u32; 8];
    let candidates = (black_box(2)..).filter(|n| (2..*n).all(|divisor| n % divisor != 0));
    for (slot, prime) in primes.iter_mut().zip(candidates) {
        *slot = prime;
    }
    primes.sort_unstable_by_key(|prime| prime % 10);
    let product: u128 = primes.iter().map(|&prime| u128::from(prime).pow(3)).product();
    let mean = f64::from(primes.iter().sum::<u32>()) / 8.0;
    writeln!(Console, "{primes:?} {product} {mean:.2}").is_err().into()
}
