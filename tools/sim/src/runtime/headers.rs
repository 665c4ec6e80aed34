//! The C library's headers.

use dagsmith_desc::Machine;

use super::{OWN_CONVENTION, has_two_conventions, setjmp, substitute};

macro_rules! included {
    ($($name:literal)*) => { [$(($name, include_str!(concat!("include/", $name)))),*] };
}

/// The name and the text of each header of the runtime's C library, for `machine`. They need clang's
/// own, such as `stddef.h` and `stdint.h`, beside them.
pub fn headers(machine: &Machine) -> Vec<(&'static str, String)> {
    let label = format!("__asm__(#name \"{OWN_CONVENTION}\")");
    let substitutions = [
        ("$LIBCALL_LABEL", if has_two_conventions(machine) { label } else { String::new() }),
        ("$SLOT_BYTES", setjmp::slot_bytes(machine).to_string()),
        ("$ADDRESS_SHIFT", machine.address_shift().to_string()),
        ("$SLOT_COUNT", setjmp::slot_count(machine).to_string()),
    ];
    let headers = included! {
        "__runtime.h" "alloca.h" "assert.h" "ctype.h" "errno.h" "inttypes.h" "math.h" "setjmp.h"
        "stdio.h" "stdlib.h" "string.h"
    };
    headers.into_iter().map(|(name, text)| (name, substitute(text, &substitutions))).collect()
}
