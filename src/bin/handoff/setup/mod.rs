//! Wires the ledger into agent hosts, and takes it out again, touching nothing that is not ours.

mod detect;
pub mod doctor;
mod edit;
mod json;
mod plan;
mod text;
mod wiring;

pub use detect::detected;
pub use plan::{Plan, is_wired};
pub use wiring::still_to_do;
