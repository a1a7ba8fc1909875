//! The git repository around the project, and the `git` program.

mod command;
mod repository;

pub use command::{command, output_of, read, read_until, run};
pub use repository::{Checkout, Repository, is_object_id};
