//! `handoff`, the command line of Handoff Ledger.

mod cli;
mod hook;
mod host;
mod mcp;
mod setup;

fn main() -> std::process::ExitCode {
    cli::main()
}
