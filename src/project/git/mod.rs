//! The git repository around the project, and the `git` program.

mod command;
mod pathspec;
mod reading;
mod references;
mod reflog;
mod repository;
mod worktrees;

pub use command::{command, output_of, run};
pub use pathspec::{PATHSPECS_FROM_STDIN, literal_pathspec, literal_pathspecs};
pub use reading::{read, read_both_until, read_until};
pub use references::{Tip, Trunk, bare_branch_name};
pub use reflog::ReflogEntry;
pub use repository::{Checkout, Repository, is_object_id};
