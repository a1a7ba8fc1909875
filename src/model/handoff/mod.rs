//! Handoffs: what one agent leaves for the next.

mod apply;
mod body;
mod briefing;
mod carried;
mod choose;
mod content;
mod current;
mod decide;
mod decided;
mod earlier;
mod editing;
mod ending;
mod field;
mod fork;
mod lists;
mod mark;
mod naming;
mod notes;
mod placeholders;
mod resumed;
mod step_id;
#[cfg(test)]
mod tests;

pub use super::FileHash;
pub use body::{HandoffWritten, RecordedHandoff};
pub use briefing::Briefing;
pub use carried::{Carried, NOTES, SECTIONS, mark_carried, paragraphs};
pub use choose::{Choice, Reader, briefed_feature, choose};
pub use content::{NewHandoff, Section, Status};
pub use current::{Handoff, SearchHints};
pub use decide::{decide, decide_import};
pub use decided::{Decided, left_out};
pub use earlier::Earlier;
pub use field::{Field, FieldKind};
pub use fork::ended_apart;
pub(super) use lists::unlist;
pub use lists::{
    for_view, latest_in_session, latest_on, listed_after, of_session, on_this_branch, recent_on,
    session_feature,
};
pub use mark::{HandoffMark, branch_key};
pub use naming::{Naming, name_feature, name_imported_feature, starts_side_work};
pub use notes::{Note, latest_note_files};
pub use placeholders::without_placeholders;
pub use resumed::{FeatureSummary, Resumed};
pub use step_id::StepId;
