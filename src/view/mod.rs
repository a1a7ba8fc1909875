//! State to text through Tera, and text back to commands through pulldown-cmark.

pub mod brief;
pub mod escape;
mod fuel;
pub mod index;
pub mod jsonl;
pub mod plan_progress;
pub mod read;
pub mod role;
pub mod stamp;
pub mod table;
mod templates;
pub mod workflow;

pub use templates::{Template, Templates};
