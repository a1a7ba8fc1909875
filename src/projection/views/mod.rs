//! The views, a file each. To add one, write its file and list it in `views!` below.

mod backlog;
mod index;
mod journal;
pub mod jsonl;
mod named;
mod page;
mod plan_progress;
pub mod role;
mod runtime_status;
pub mod table;
mod tickets;

pub use backlog::Backlog;
pub use index::IndexFile;
pub use journal::JournalFile;
pub use jsonl::Jsonl;
pub use page::WorkPage;
pub use plan_progress::PlanProgress;
pub use role::RoleFile;
pub use runtime_status::RuntimeStatus;
pub use table::ProgressTable;

use super::view::{Change, Form, Projection};
use crate::error::Result;
use crate::model::Body;
use crate::model::correction::EventRedacted;
use crate::model::handoff::HandoffWritten;
use crate::model::ticket::Page;
use crate::operation::Context;
use crate::project::Project;

macro_rules! views {
    ($($kind:ident,)*) => {
        /// Any view. They are rendered, and listed, in this order.
        #[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
        pub enum View {
            $($kind($kind),)*
        }

        $(impl From<$kind> for View {
            fn from(view: $kind) -> Self {
                Self::$kind(view)
            }
        })*

        impl View {
            fn of_every_kind(cx: &Context) -> Result<Vec<Self>> {
                let mut views = Vec::new();
                $(views.extend($kind::all(cx)?.into_iter().map(Self::from));)*
                Ok(views)
            }

            pub(super) fn affected_by(cx: &Context, change: &Change) -> Result<Vec<Self>> {
                let mut views = Vec::new();
                $(views.extend($kind::affected_by(cx, change)?.into_iter().map(Self::from));)*
                Ok(views)
            }

            pub(super) fn is_wanted(&self, cx: &Context) -> bool {
                match self {
                    $(Self::$kind(view) => view.is_wanted(cx),)*
                }
            }

            /// The file's path from the project's top.
            pub fn path(&self, project: &Project) -> String {
                match self {
                    $(Self::$kind(view) => view.path(project),)*
                }
            }

            pub(super) fn form(&self) -> Form<'_> {
                match self {
                    $(Self::$kind(view) => view.form(),)*
                }
            }
        }
    };
}

views! {
    PlanProgress,
    Jsonl,
    ProgressTable,
    IndexFile,
    RoleFile,
    JournalFile,
    Backlog,
    WorkPage,
    RuntimeStatus,
}

impl View {
    /// Every view that the ledger calls for in this worktree, the everyday ones first.
    pub fn all(cx: &Context) -> Result<Vec<Self>> {
        let everyday = [
            PlanProgress::CONFIGURED.into(),
            Jsonl::CONFIGURED.into(),
            ProgressTable.into(),
        ];

        let mut views = Self::of_every_kind(cx)?;
        views.retain(|view| view.is_wanted(cx));
        views.sort_by_key(|view| !everyday.contains(view));
        Ok(views)
    }

    /// The views that people and other tools write to as a matter of course, in the order in which
    /// they are read back. An edited `plan-progress.md` is the latest word, so it is last.
    pub fn everyday(project: &Project) -> Vec<Self> {
        let mut views = vec![ProgressTable.into()];
        if project.config.views.keep_jsonl != Some(false) {
            views.push(Jsonl::CONFIGURED.into());
        }
        views.push(PlanProgress::CONFIGURED.into());
        views
    }

    /// The workflow's views, if the project has one.
    pub fn of_the_workflow(project: &Project) -> Vec<Self> {
        if !project.has_workflow() {
            return Vec::new();
        }

        vec![
            Backlog.into(),
            WorkPage(Page::Current).into(),
            WorkPage(Page::History).into(),
            RuntimeStatus.into(),
        ]
    }
}

/// Whether the change may touch records before the end of a growing view, so that appending to one
/// is no longer enough. An imported handoff takes its place by its own time.
pub(super) fn reorders_records(change: &Change) -> bool {
    let handoff = change.body::<HandoffWritten>();
    handoff.is_some_and(|body| body.imported.is_some()) || change.is_any_of(&[EventRedacted::TYPE])
}
