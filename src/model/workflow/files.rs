//! Where a project keeps its workflow, and the views that show it.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub const FILE: &str = "harness/workflow.stages.yml";
pub const BACKLOG: &str = "backlog/features.json";
pub const RUNTIME: &str = "work/runtime-status.json";
/// The files that are rendered in a project that has a workflow.
pub const VIEWS: [&str; 4] = [BACKLOG, Page::Current.path(), Page::History.path(), RUNTIME];

/// A view that keeps people's own text above what is rendered.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "snake_case")]
pub enum Page {
    Current,
    History,
}

impl Page {
    pub const fn path(self) -> &'static str {
        match self {
            Self::Current => "work/current.md",
            Self::History => "work/history.md",
        }
    }
}
