//! Wires the ledger into agent hosts, and takes it out again, touching nothing that is not ours.
//!
//! [`wiring`] lists the [parts](part::Part) that each host gets. A [`Plan`] compares them with the
//! project's files, and holds an [`Edit`] for each file that must change.

mod detect;
pub mod doctor;
mod edit;
mod exclusions;
mod json;
mod mark;
mod part;
mod plan;
mod scope;
mod text;
mod wiring;

pub use detect::detected;
pub use edit::Edit;
pub use plan::{Plan, hide_views_from_git, is_wired_anywhere, wired_at, wired_hosts};
pub use scope::{Scope, Site};
pub use wiring::still_to_do;
