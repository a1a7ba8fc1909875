//! Items that outlive the event that made them: questions until they are answered, and decisions,
//! constraints, failed approaches and answers until they are forgotten.

mod bodies;
mod cells;
mod content;
mod decide;
mod questions;

pub use bodies::{ItemForgotten, QuestionAnswered};
pub use cells::{Held, all, ended, newest, of_everyone, standing, was_forgotten};
pub(super) use cells::{hold, hold_anew};
pub use content::{Answer, Item, ItemKind, ItemRef};
pub use decide::{decide_answer, decide_forget, resolve};
pub use questions::is_settled;
pub(super) use questions::{ask, end_and_revive, settle};
