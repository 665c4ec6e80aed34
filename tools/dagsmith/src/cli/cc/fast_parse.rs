//! What makes clang parse faster. With dagsmith's optimiser that is over half of a build's time.

use std::ffi::{OsStr, OsString};
use std::path::Path;
use std::process::Command;

use super::job::Job;

/// A source of this many bytes gains more from [`without_absent_features`] than it costs to ask clang
/// for its job first.
const LARGE_SOURCE: u64 = 1 << 20;

/// Gives glibc's allocator large pages and longer free lists, unless the user has set it up. That
/// takes a tenth off the time for SQLite.
pub fn tune_allocator(clang: &mut Command) {
    const VARIABLE: &str = "GLIBC_TUNABLES";
    const SETTINGS: &str = "glibc.malloc.hugetlb=1:glibc.malloc.top_pad=16777216:\
        glibc.malloc.mmap_threshold=33554432:glibc.malloc.tcache_count=1000";
    if std::env::var_os(VARIABLE).is_none() {
        clang.env(VARIABLE, SETTINGS);
    }
}

pub fn is_large(source: &Path) -> bool {
    source.metadata().is_ok_and(|it| it.len() >= LARGE_SOURCE)
}

/// `job` without the features that it turns off, if its CPU has none to begin with. For RISC-V clang
/// lists some 200, and sorts them anew for each function, which is another tenth.
pub fn without_absent_features(job: &Job) -> Job {
    let mut job = job.clone();
    if job.value("-target-cpu").is_some_and(|cpu| cpu == "generic-rv32" || cpu == "generic-rv64") {
        let mut kept: Vec<OsString> = Vec::new();
        for word in std::mem::take(&mut job.arguments) {
            let is_absent = word.as_encoded_bytes().starts_with(b"-")
                && !kept.iter().any(|other| is_opposite(other, &word))
                && kept.pop_if(|flag| flag == "-target-feature").is_some();
            if !is_absent {
                kept.push(word);
            }
        }
        job.arguments = kept;
    }
    job
}

/// Whether `word` turns on the feature that `absence` turns off.
fn is_opposite(word: &OsStr, absence: &OsStr) -> bool {
    word.as_encoded_bytes().strip_prefix(b"+") == absence.as_encoded_bytes().get(1..)
}
