//! The context index: what each agent of a feature produced, and which files the next one needs.

mod bodies;
mod cells;
mod content;
pub mod decide;
mod metadata;
pub mod routing;
mod update;

pub use bodies::{FilesAdded, ImportedAgent, IndexCreated, OutputAdded, PathRemoved};
pub use cells::{Head, agents, all, file_for, find, outputs, require, whole};
pub use content::{AgentWork, ContextIndex};
pub use metadata::Metadata;
pub use update::add_files_of;
