//! The lists of flags in the driver's tables.

/// Whether `flag` is in `list`. Spaces separate the list's entries, and an entry that ends in `*`
/// stands for any ending.
pub fn listed(list: &str, flag: &str) -> bool {
    list.split_ascii_whitespace().any(|entry| match entry.strip_suffix('*') {
        Some(start) => flag.starts_with(start),
        None => entry == flag,
    })
}
