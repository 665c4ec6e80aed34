//! A program that needs only `malloc`, `free`, `write` and `abort`, so that its IR runs on any
//! 64-bit little-endian machine, whichever one rustc made it for.

#![no_std]
#![no_main]

extern crate alloc;

use alloc::{boxed::Box, collections::BTreeMap, format, string::String, vec::Vec};
use core::alloc::{GlobalAlloc, Layout};
use core::hint::black_box;
use core::sync::atomic::{AtomicU8, Ordering::SeqCst};

unsafe extern "C" {
    safe fn malloc(size: usize) -> *mut u8;
    fn free(block: *mut u8);
    fn write(file: i32, bytes: *const u8, length: usize) -> isize;
    safe fn abort() -> !;
}

struct Heap;

// SAFETY: nothing here asks for more than `malloc`'s alignment.
unsafe impl GlobalAlloc for Heap {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        malloc(layout.size())
    }

    unsafe fn dealloc(&self, block: *mut u8, _: Layout) {
        unsafe { free(block) }
    }
}

#[global_allocator]
static HEAP: Heap = Heap;

#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    abort()
}

#[unsafe(no_mangle)]
extern "C" fn rust_eh_personality() {}

#[unsafe(no_mangle)]
extern "C" fn main() -> i32 {
    static COUNT: AtomicU8 = AtomicU8::new(250);
    let mut words = BTreeMap::<String, u32>::new();
    for word in black_box("the straße of the größe of the day").split(' ') {
        *words.entry(word.to_uppercase()).or_default() += 1;
        COUNT.fetch_add(1, SeqCst);
    }
    let mut numbers: Vec<i64> = (1..black_box(40)).map(|n: i64| n.pow(5) % 1009 - 500).collect();
    numbers.sort();
    let steps: [Box<dyn Fn(u128) -> Option<u128>>; 2] =
        [Box::new(|n| n.checked_mul(n)), Box::new(|n| Some(n.rotate_left(77) / 1_000_000_007))];
    let wide = steps.iter().try_fold(black_box(u128::from(u64::MAX)), |n, step| step(n));
    let real: f64 = black_box("-6.02e23").parse().unwrap();
    let (third, clamped) = (real / 3.0, real as i32);
    let text = format!("{words:?} {COUNT:?} {:?} {wide:?} {third:e} {clamped}\n", &numbers[..4]);
    // SAFETY: the pointer and the length are those of `text`.
    unsafe { write(1, text.as_ptr(), text.len()) };
    0
}
