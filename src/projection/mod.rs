//! The files that agents read: how each is rendered, and how edits to it come back as events.
//!
//! Each view is one file in `views/` that implements [`Projection`](view::Projection), and does no
//! writing. [`ViewFiles`] does all of that, for all views alike. Every event is staged through it,
//! which is how it knows the views to render once they are committed.

mod files;
mod growing;
mod line_import;
mod marks;
mod output_only;
mod render;
mod replaced;
mod stamped;
mod view;
pub mod views;

pub use files::{Progress, ViewFiles};
pub use line_import::{LineImport, LineSource};
pub use marks::is_read;
pub use output_only::is_our_output;
pub use render::{RenderedView, ViewState, check_all, render_all_into};
pub use view::{Projection, existing_file};
pub use views::View;
