//! What clang's `-W` flags make of the back end's named warnings.

use dagsmith_codegen::{Observer, Warning};

use crate::cli::console::{self, Console};
use crate::cli::{Exit, Result};

#[derive(Clone, Copy)]
enum Severity {
    Ignored,
    Warning,
    Error,
}

/// What `flags`, which are `-w` and those that start with `-W`, make of the warning `name`.
fn severity(flags: &[String], name: &str) -> Severity {
    // A name may have a value, as in `-Wframe-larger-than=100`.
    let is_named = |text: &str| text.split('=').next() == Some(name);
    let mut is_on = true;
    let mut all_are_errors = false;
    // What the flags say of this warning alone beats `-Werror` and `-Wno-error`, in any order.
    let mut is_error = None;
    for flag in flags {
        let Some(flag) = flag.strip_prefix("-W") else { return Severity::Ignored };
        let (on, flag) = flag.strip_prefix("no-").map_or((true, flag), |rest| (false, rest));
        if flag == "error" {
            all_are_errors = on;
        } else if flag.strip_prefix("error=").is_some_and(is_named) {
            is_error = Some(on);
            is_on |= on;
        } else if is_named(flag) || (flag == "everything" && !on) {
            is_on = on;
            is_error = is_error.filter(|&is_error| on || !is_error);
        }
    }
    match (is_on, is_error.unwrap_or(all_are_errors)) {
        (false, _) => Severity::Ignored,
        (true, false) => Severity::Warning,
        (true, true) => Severity::Error,
    }
}

/// Prints each named warning as the flags say, and remembers whether one was an error.
pub struct Diagnostics<'a> {
    flags: &'a [String],
    has_failed: bool,
}

impl<'a> Diagnostics<'a> {
    pub fn new(flags: &'a [String]) -> Self {
        Diagnostics { flags, has_failed: false }
    }

    /// Fails if a warning was an error.
    pub fn conclude(self) -> Result {
        if self.has_failed { Err(Exit::Status(1)) } else { Ok(()) }
    }
}

impl Observer for Diagnostics<'_> {
    fn warning(&mut self, message: &str) {
        Console.warning(message);
    }

    fn named_warning(&mut self, warning: &Warning) {
        match severity(self.flags, warning.name) {
            Severity::Ignored => {}
            Severity::Warning => console::warn(&warning.to_string()),
            Severity::Error => {
                let message = format!("{} [-Werror,-W{}]", warning.message, warning.name);
                console::eprint(&format!("{}\n", Exit::error(message).into_message()));
                self.has_failed = true;
            }
        }
    }

    fn report(&mut self, text: &str) {
        Console.report(text);
    }
}
