//! Handoffs: what one agent leaves for the next.

mod body;
mod choose;
mod content;
mod current;
mod decide;
mod resumed;
#[cfg(test)]
mod tests;

pub use body::{FileHash, HandoffWritten, RecordedHandoff};
pub use choose::{
    Choice, HandoffMark, choose, for_view, latest_on, line_of, listed_after, of_session,
    on_this_line, session_feature,
};
pub use content::{Field, NewHandoff, Section, Status};
pub use current::{Handoff, SearchHints};
pub use decide::{
    Decided, Naming, decide, decide_import, left_out, name_feature, name_imported_feature,
};
pub use resumed::{FeatureSummary, Resumed};
