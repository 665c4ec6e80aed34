//! Makes file names of the names in a program, whatever those are.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use rustc_hash::FxHashMap;

/// A function's name has no dot, so that it is plain where it ends.
const FUNCTION: &AsciiSet = &NON_ALPHANUMERIC.remove(b'_').remove(b'-');
const BLOCK: &AsciiSet = &FUNCTION.remove(b'.');

/// Two parts of this length leave a name within the 255 bytes that file systems allow.
const LONGEST_PART: usize = 100;

/// Hands out file names that stay in their folder, and that differ even where case is ignored.
#[derive(Default, Debug)]
pub struct FileNames {
    uses: FxHashMap<String, u32>,
}

impl FileNames {
    /// The start of the names for one function.
    pub fn function(&mut self, name: &str) -> String {
        self.unique(encode(name, FUNCTION))
    }

    /// `FUNCTION.BLOCK` for one DAG, given what [`FileNames::function`] gave. The second DAG with
    /// the same names gets `FUNCTION.BLOCK~2`.
    pub fn block(&mut self, function: &str, name: &str) -> String {
        self.unique(format!("{function}.{}", encode(name, BLOCK)))
    }

    fn unique(&mut self, stem: String) -> String {
        let uses = self.uses.entry(stem.to_ascii_lowercase()).or_default();
        *uses += 1;
        if *uses == 1 { stem } else { format!("{stem}~{uses}") }
    }
}

fn encode(name: &str, set: &'static AsciiSet) -> String {
    let mut encoded = utf8_percent_encode(name, set).to_string();
    encoded.truncate(LONGEST_PART);
    if encoded.is_empty() { "_".into() } else { encoded }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn plain_names_stay_as_they_are() {
        let mut names = FileNames::default();
        let function = names.function("main");
        assert_eq!(names.block(&function, "for.body"), "main.for.body");
    }

    #[test]
    fn no_name_leaves_the_folder() {
        let mut names = FileNames::default();
        assert_eq!(names.function("../é\\"), "%2E%2E%2F%C3%A9%5C");
        assert_eq!(names.block("f", "../x"), "f...%2Fx");
    }

    #[test]
    fn no_two_names_collide() {
        let mut names = FileNames::default();
        let long = "x".repeat(300);
        let pairs = [("a.b", "c"), ("a", "b.c"), ("A", "b.c"), ("a~2", "b.c"), (&long, "1")];
        let mut stems = Vec::new();
        for (function, block) in pairs.into_iter().chain([(&long[1..], "1")]) {
            let function = names.function(function);
            stems.extend([(); 2].map(|()| names.block(&function, block).to_lowercase()));
        }
        assert!(stems.iter().all(|stem| stem.len() < 230));
        stems.sort();
        stems.dedup();
        assert_eq!(stems.len(), 12);
    }
}
