//! Taking in other tools' files, and notes written by hand.

mod documents;
mod input;
mod request;
mod run;
mod tickets;
mod tracker_files;

pub use request::{Import, ImportKind, ImportedFile};
