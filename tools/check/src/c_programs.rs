//! The front end and the target's tables agree on how C passes its arguments.
//!
//! Each program checks itself, and exits with the line of the first check that fails.

use dagsmith_emit::FileType;

use crate::programs::{LEVELS, run_object};
use crate::subject::Subject;
use crate::{Progress, Section};

const SUITE: &[(&str, &str)] = &[
    ("structs.c", include_str!("../suite/structs.c")),
    ("variadic.c", include_str!("../suite/variadic.c")),
];

pub(crate) fn check(subject: &Subject, section: &mut Section, progress: &mut dyn Progress) {
    let Some(compile) = subject.c_compiler else {
        for &(name, _) in SUITE {
            section.leave_unchecked("for want of clang, which `check-target` looks for", name);
        }
        return;
    };
    progress.begin(section.title, SUITE.len());
    for &(name, text) in SUITE {
        for variant in &subject.variants {
            for level in LEVELS {
                let mut options = variant.options();
                options.level = level;
                options.output.file_type = FileType::Object;
                let object =
                    compile(text, &options).map_err(|why| format!("it does not compile: {why}"));
                let evidence = match object.and_then(|object| run_object(variant, object)) {
                    Ok(behaviour) if behaviour.status == 0 => continue,
                    Ok(behaviour) => format!("the check on line {} fails", behaviour.status),
                    Err(why) => why,
                };
                let advice = format!(
                    "save this as bad.c, and follow it with `run bad.c {} -{level:?} -cflag=-{level:?} --trace`. \
                     Suspect the rows for VARIADIC and BYVAL, `va_list`, and `front_end`",
                    variant.flags()
                );
                section.fail(format!("{name} goes wrong"), format!("{evidence}\n\n{text}"), advice);
            }
        }
        section.checked += 1;
        progress.step();
    }
}
