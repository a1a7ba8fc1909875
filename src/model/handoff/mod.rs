//! Handoffs: what one agent leaves for the next.

mod body;
mod choose;
mod content;
mod current;
mod decide;
mod field;
mod resumed;
#[cfg(test)]
mod tests;

pub use super::FileHash;
pub use body::{HandoffWritten, RecordedHandoff};
pub use choose::{
    Choice, HandoffMark, branch_key, choose, for_view, latest_on, listed_after, of_session,
    on_this_branch, session_feature,
};
pub use content::{NewHandoff, Section, Status};
pub use current::{Handoff, SearchHints};
pub use decide::{
    Decided, Naming, decide, decide_import, left_out, name_feature, name_imported_feature,
};
pub use field::{Field, FieldKind};
pub use resumed::{FeatureSummary, Resumed};
