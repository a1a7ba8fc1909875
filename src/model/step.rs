//! Steps: the pieces of work that turn files into files.

use super::FileHash;
use super::mentions::plain_path;
use crate::event::Hash;

/// A piece of work, as its event tells it.
pub struct Step {
    pub kind: StepKind,
    /// Who did the work.
    pub role: String,
    pub outputs: Vec<StepOutput>,
}

/// What sort of work a step is, which also says where its inputs are to be found.
pub enum StepKind {
    /// A stage finished.
    Stage { name: String, inputs: Vec<FileHash> },
    /// A gate sent the work back.
    Rejection { gate: String, inputs: Vec<FileHash> },
    /// A dispatch went out or came back. Its inputs are those of its latest terms.
    Dispatch { created: Hash },
    /// An agent added an output to the context index. Its inputs were not recorded, and are taken
    /// to be what the index routes to it.
    IndexOutput,
    /// A handoff listed files as its artifacts. Nothing is known of their inputs.
    Handoff,
}

/// A file that a step produced.
pub struct StepOutput {
    pub path: String,
    /// What it held, if it existed.
    pub hash: Option<Hash>,
}

impl StepOutput {
    pub fn all_of(files: &[FileHash]) -> Vec<Self> {
        let output = |file: &FileHash| Self {
            path: file.path.clone(),
            hash: Some(file.hash),
        };
        files.iter().map(output).collect()
    }
}

impl Step {
    /// What the step left in the file, whose path is in its plain form.
    pub fn content_of(&self, path: &str) -> Option<Hash> {
        let mut outputs = self.outputs.iter();
        outputs.find(|file| plain_path(&file.path) == path)?.hash
    }
}
