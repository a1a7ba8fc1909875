//! Passes work between AI coding agents through an append-only, hashed ledger.
//!
//! A [`Ledger`] is the way in. Each of its writing methods takes the lock, decides on the request,
//! appends one [`Event`], syncs it to disk and renders the files that agents read. Its reading
//! methods answer from the same events, as they are now or [as they were](Options::at).
//!
//! ```
//! use handoff_ledger::{Field, Ledger, NewHandoff, Resume};
//!
//! # let project = tempfile::tempdir().unwrap();
//! let ledger = Ledger::open(project.path())?;
//! ledger.write(&NewHandoff::new().task("Export invoices").list(Field::NextSteps, ["Quote the commas"]))?;
//!
//! let resumed = ledger.resume(&Resume::new())?;
//! assert_eq!(resumed.handoff.next_steps, ["Quote the commas"]);
//! print!("{}", ledger.brief(&resumed, Some(Ledger::BRIEF_BYTES))?);
//! # Ok::<(), handoff_ledger::Error>(())
//! ```
//!
//! Failures are an [`Error`] with a cause and a next step. Notes and warnings go to an [`Observer`].

mod agent;
mod disk;
mod document;
mod error;
mod event;
#[cfg(any(test, fuzzing))]
pub mod fuzzing;
mod ledger;
mod limits;
mod model;
mod observer;
mod operation;
mod project;
mod projection;
mod prompt;
mod query;
mod report;
mod seam;
mod store;
mod sync;
mod template;
mod text;
mod trail;
mod transcript;

pub use agent::{HookAgent, HookReply, LateAnswer, Moment, ToolCall, ToolResult, Wiring};
pub use error::{Error, ErrorKind, Result};
pub use event::{ChainId, Event, Hash, Header, Timestamp, parse_age};
pub use ledger::{
    Amendment, BacklogRun, Checked, Claimed, Closed, Closing, Dispatch, FeatureRun,
    FeatureSelection, Import, ImportKind, ImportedFile, IndexFiles, IndexSummary, JournalReceipt,
    Ledger, NewCheck, NewFeature, NewMemory, NewProgressRow, Options, Receipt, Redaction,
    Remembered, Repair, Returned, Runner, SignedCheckpoint, StageOutcome, StageRequest,
    SyncDirection, SyncRequest, Undone, WorkflowCheck, WorkflowInit,
};
pub use model::check::Check;
pub use model::clash::Clash;
pub use model::correction::Gap;
pub use model::dispatch::{DispatchState, DispatchSummary, Manifest, ManifestFiles};
pub use model::drift::{Commit, Drift, FileDrift, FileState, Match, Search};
pub use model::feature::FeatureState;
pub use model::guard::{Access, Permission};
pub use model::handoff::{
    Carried, Choice, FeatureSummary, Field, Handoff, NewHandoff, Resumed, SearchHints, Section,
    Status,
};
pub use model::index::routing::{AgentContext, FileKind, RoutedFile};
pub use model::index::{AgentWork, ContextIndex, Metadata};
pub use model::items::{Answer, Item, ItemKind};
pub use model::journal::{
    Adr, Architecture, Contract, Decision, Journal, JournalProgress, JournalStatus, JournalSummary,
    JournalUpdate, Priorities,
};
pub use model::memory::{Memory, MemoryKind};
pub use model::oversight::LooseChanges;
pub use model::progress::{ProgressRow, ProgressSummary, StepStatus};
pub use model::role::{NewRoleContext, Role, RoleContext, RoleStatus};
pub use model::rules::Rule;
pub use model::schema::event_schemas;
pub use model::ticket::ready::{Ready, TicketSummary};
pub use model::ticket::{BacklogStatus, RunOutcome, StageState, StageSummary};
pub use model::trail::{EndedBy, OtherSession, Recovered, SeenCommand, Todo};
pub use observer::Observer;
pub use projection::{RenderedView, ViewState};
pub use query::diff::{Diff, Difference};
pub use query::filter::LogFilter;
pub use query::finding::Finding;
pub use query::grep::{Excerpt, LogMatch, LogMatches};
pub use query::obstacles::{BlockedFeature, UnsettledCheck};
pub use query::overview::{FeatureStages, Overview, ParkedFeature, Unsynced};
pub use query::pointers::Pointer;
pub use query::recall::Recall;
pub use query::resume::Resume;
pub use query::routing::Explanation;
pub use query::stages::Unshipped;
pub use query::why::{CommitAuthor, Coverage, Producer, Provenance};
pub use report::Report;
pub use store::verify::{Problem, ProblemKind, Verification};
pub use sync::Synced;
pub use text::json::to_pretty_json;
pub use text::printable;
pub use trail::ImportedSession;
