//! `handoff`, the command line of Handoff Ledger.

mod cli;
mod environment;
mod event_line;
mod fault_log;
mod found_file;
mod hook;
mod host;
mod mcp;
mod setup;

fn main() -> std::process::ExitCode {
    cli::main()
}
