//! Handoffs: what one agent leaves for the next.

mod apply;
mod body;
mod choose;
mod content;
mod current;
mod decide;
mod field;
mod lists;
mod mark;
mod naming;
mod resumed;
#[cfg(test)]
mod tests;

pub use super::FileHash;
pub use body::{HandoffWritten, RecordedHandoff};
pub use choose::{Choice, choose};
pub use content::{NewHandoff, Section, Status};
pub use current::{Handoff, SearchHints};
pub use decide::{Decided, decide, decide_import, left_out};
pub use field::{Field, FieldKind};
pub use lists::{for_view, latest_on, listed_after, of_session, on_this_branch, session_feature};
pub use mark::{HandoffMark, branch_key};
pub use naming::{Naming, name_feature, name_imported_feature};
pub use resumed::{FeatureSummary, Resumed};
