//! `handoff`, the command line of Handoff Ledger.

mod cli;
mod faults;
mod hook;
mod host;
mod lines;
mod mcp;
mod setup;

fn main() -> std::process::ExitCode {
    cli::main()
}
