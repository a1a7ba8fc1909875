//! What headings and short values mean, by the phrases in `headings.toml`.

mod headings;
mod meaning;
mod table;
mod values;

pub use headings::Meanings;
pub use meaning::Meaning;
pub use values::{StatusReading, read_status, says_nothing};
