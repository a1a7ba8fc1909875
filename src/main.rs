//! `handoff`, the command line of Handoff Ledger.

mod cli;

fn main() -> std::process::ExitCode {
    cli::main()
}
