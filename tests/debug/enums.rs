//! Rust's types. variables.c says what the `//:` lines mean.

#![no_std]
#![no_main]
#![allow(dead_code)]

use core::hint::black_box;

#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    loop {}
}

#[unsafe(no_mangle)]
#[inline(never)]
extern "C" fn stop(_number: i32) {
    // SAFETY: it does nothing. It keeps the call.
    unsafe { core::arch::asm!("") }
}

mod shapes {
    pub enum Shape {
        Empty,
        Circle(u32),
        Rectangle { width: u16, height: i64 },
    }

    #[derive(Clone, Copy)]
    pub enum Side {
        Left,
        Right,
    }

    #[repr(i8)]
    pub enum Signed {
        Below(u8) = -2,
        Above(u8) = 3,
    }

    pub static SIDES: [Side; 2] = [Side::Right, Side::Left];
}

struct Pair<T> {
    first: T,
    second: (T, bool),
}

#[inline(never)]
fn inspect(number: u32, text: &str) -> u32 {
    use shapes::{Shape, Signed};
    let circle = Shape::Circle(number);
    let rectangle = Shape::Rectangle { width: 2, height: -9 };
    let some = Some(&number);
    let none: Option<&u32> = None;
    let niche: Option<Option<char>> = Some(None);
    let wide: Option<u128> = Some(1 << 40);
    let below = Signed::Below(7);
    let pair = Pair { first: 1.5f32, second: (2.5, true) };
    let all = (&circle, &rectangle, &some, &none, &niche, &wide, &below, &pair, &text, &shapes::SIDES);
    black_box(&all);
    stop(1);
    //: print number => = 3
    //: print text => = "text"
    //: print circle => = enums::shapes::Shape::Circle(3)
    //: print rectangle => = enums::shapes::Shape::Rectangle{width: 2, height: -9}
    //: print some => Option<&u32>::Some(0x
    //: print none => Option<&u32>::None
    //: print niche => ::Some(core::option::Option<char>::None)
    //: print below => = enums::shapes::Signed::Below(7)
    //: print pair => = enums::Pair<f32> {first: 1.5, second: (2.5, true)}
    //: print enums::shapes::SIDES => = [enums::shapes::Side::Right, enums::shapes::Side::Left]
    //: frame => enums::inspect (number=3, text=
    black_box(&all);
    number
}

/// The arguments and the result are passed in memory, and nothing uses them after the first lines.
#[inline(never)]
fn by_value(left: [u64; 3], right: [u64; 3]) -> [u64; 3] {
    let sums = [left[0] + right[0], left[1] + right[1], 0];
    stop(2);
    //0: print left => = [1, 2, 3]
    //0: print right => = [4, 5, 6]
    //0: print sums => = [5, 7, 0]
    sums
}

#[unsafe(no_mangle)]
extern "C" fn main() -> i32 {
    let number = inspect(black_box(3), black_box("text"));
    black_box(by_value(black_box([1, 2, 3]), black_box([4, 5, 6])));
    (number != 3).into()
}
