//! The git repository around the project, and the `git` program.

mod command;
mod reading;
mod repository;

pub use command::{command, output_of, run};
pub use reading::{read, read_until};
pub use repository::{Checkout, Repository, is_object_id};
