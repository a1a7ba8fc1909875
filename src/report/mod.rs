//! The report: one HTML file with its data inside.
//!
//! The data is JSON, whose shape `templates/report/script/data.d.ts` declares for the page's script.
//! That script puts all recorded text into the page as text, never as markup.

mod board;
mod briefs;
mod changes;
mod contents;
mod details;
mod events;
mod page;
mod steps;
mod texts;
mod window;

pub use contents::Contents;
pub use page::{Report, render};
pub use window::Scope;
