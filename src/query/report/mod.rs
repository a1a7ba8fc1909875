//! The report: one HTML file with its data inside.
//!
//! The data is JSON, which `templates/report/page.js` reads by its keys. That script puts all
//! recorded text into the page as text, never as markup.

mod contents;
mod events;
mod handoff;
mod page;
mod steps;

pub use contents::{Scope, gather};
pub use page::{Report, render};
