//! The workflow: the stages that a ticket goes through, as the project's YAML file defines them.

mod commands;
mod definition;
mod files;
mod parse;
mod runners;
mod verdict;

pub use definition::{CLOSE_STAGE, Stage, Workflow};
pub use files::{BACKLOG, FILE, Page, RUNTIME, VIEWS};
pub use runners::RunnerCommand;
pub use verdict::{Verdict, is_approval};
