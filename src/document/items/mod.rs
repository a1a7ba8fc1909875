//! Reads the text below a heading, as prose or as a list of items.

mod block_text;
mod bullets;
mod list;
mod wrapping;

pub use block_text::{bare, indent, prose};
pub use bullets::{TICKS, after_list_marker};
pub use list::{ListItem, all_items, items, prose_items};
