//! The command and its subcommands, the library and the manual.

mod cargo;
mod cc;
mod command;
mod docs;
mod explorer;
mod graphs;
mod library;
mod snapshots;
