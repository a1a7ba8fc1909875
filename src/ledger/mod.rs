//! The public API. Each method is a few lines on one transaction: observe, decide, append, project.

mod audit;
mod handle;
mod import;
mod options;
mod sync;
mod transaction;
mod upkeep;
mod work;
mod workflow;

pub use handle::Ledger;
pub use import::{Import, ImportKind, ImportedFile};
pub use options::Options;
pub use sync::{SyncDirection, SyncRequest};
pub use transaction::{Inputs, Receipt};
pub use upkeep::{Redaction, Repair, SignedCheckpoint};
pub use work::{
    Amendment, Checked, Dispatch, FeatureSelection, IndexFiles, IndexSummary, JournalReceipt,
    NewCheck, NewMemory, NewProgressRow, Observed, Remembered, Returned, Undone,
};
pub use workflow::{
    BacklogRun, Claimed, Closed, Closing, FeatureRun, NewFeature, Runner, StageOutcome,
    StageRequest, WorkflowCheck, WorkflowInit,
};
