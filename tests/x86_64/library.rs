//! Hash maps, threads, unwinding and 128-bit integers, with the standard library linked into the IR.

use std::collections::HashMap;
use std::hint::black_box;
use std::sync::{Arc, Mutex};

thread_local!(static TURNS: std::cell::Cell<u32> = const { std::cell::Cell::new(0) });

fn main() {
    let powers = Arc::new(Mutex::new(HashMap::new()));
    let work = |base: u128| {
        let powers = Arc::clone(&powers);
        std::thread::spawn(move || {
            for exponent in 0..40 {
                TURNS.set(TURNS.get() + 1);
                powers.lock().unwrap().insert((base, exponent), black_box(base).pow(exponent));
            }
            TURNS.get()
        })
    };
    let threads: Vec<_> = (2..9).map(work).collect();
    let turns: u32 = threads.into_iter().map(|thread| thread.join().unwrap()).sum();
    let total: u128 = powers.lock().unwrap().values().sum();
    std::panic::set_hook(Box::new(|_| {}));
    let caught = std::panic::catch_unwind(|| [1, 2, 3][black_box(3)]).unwrap_err();
    println!("{turns} {total} {} {:.3}", total % 1_000_000_007, total as f64 / 1e35);
    println!("{:?} {}", caught.downcast_ref::<String>(), is_x86_feature_detected!("sse2"));
}
