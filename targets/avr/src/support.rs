//! The rows of the support table that only AVR can fill.

use dagsmith_desc::support::Kind::{AddressSpace, Feature, StringAttribute};
use dagsmith_desc::support::Row;

#[rustfmt::skip]
pub(crate) static ROWS: &[Row] = &[
    Row::harmless(Feature,
        "+addsubiw, +avr0, +avr1, +avr2, +avr25, +avr3, +avr31, +avr35, +avr4, +avr5, +avr51, +break, +elpmx,
         +ijmpcall, +jmpcall, +lpm, +lpmx, +memmappedregs, +movw, +mul, +spm, +sram",
        "The chip that `-mcpu` names decides them"),
    Row::harmless(Feature, "+des, +rmw, +special, +spmx, +wrappingrjmp", "The code does without these instructions"),
    Row::refused(Feature,
        "+avr6, +avrtiny, +eijmpcall, +lowbytefirst, +smallstack, +tinyencoding, +xmega, +xmega2, +xmega3, +xmega4, +xmegau",
        "The code is for the core of the ATmega328P and the ATmega1284P"),
    Row::implemented(StringAttribute, "signal", "It is as `interrupt`, and allows no others while it runs"),
    Row::implemented(AddressSpace, "1, 2", "Functions, and the constants of `__flash` and `__flash1`"),
];
