//! Which outputs count as written, and what a gate's verdict file must hold.

use super::flow::TicketStage;
use super::{Leftover, StageStarted};
use crate::error::{Error, Result};
use crate::model::handoff::FileHash;
use crate::model::workflow::Verdict;

/// What is at the path of one of a stage's outputs.
pub struct Output {
    pub path: String,
    pub content: OutputContent,
}

pub enum OutputContent {
    Missing,
    /// A file of white space alone, or a folder with nothing in it.
    Blank,
    Present {
        file: FileHash,
        /// Changes whenever the file is written. A folder or a glob has none.
        version: Option<Leftover>,
    },
}

impl Output {
    /// The output, if this attempt has written it. Otherwise what is wrong with it, as the rest of
    /// a sentence.
    pub fn written_since(&self, start: &StageStarted) -> Result<&FileHash, &'static str> {
        match &self.content {
            OutputContent::Missing => Err("is missing"),
            OutputContent::Blank => Err("is empty"),
            OutputContent::Present {
                version: Some(version),
                ..
            } if start.leftovers.contains(version) => Err("was there before this attempt"),
            OutputContent::Present { file, .. } => Ok(file),
        }
    }
}

/// Refuses unless this attempt has written every output.
pub(super) fn require_written(
    stage: TicketStage,
    start: &StageStarted,
    outputs: &[Output],
) -> Result<Vec<FileHash>> {
    let mut written = Vec::new();
    for output in outputs {
        let file = output.written_since(start).map_err(|fault| {
            Error::refused(
                format!("the output {} {fault}", output.path),
                format!("write it, then run `{}`", stage.command("finish")),
            )
        })?;
        written.push(file.clone());
    }
    Ok(written)
}

/// Refuses a gate's verdict file that holds no verdict.
pub(super) fn require_verdict(stage: TicketStage, path: &str, text: &str) -> Result<Verdict> {
    Verdict::read(text).map_err(|fault| {
        Error::refused(
            format!("the verdict {path} {fault}"),
            format!(
                "write it as {{\"verdict\": \"approved\"}} or \
                 {{\"verdict\": \"rejected\", \"reason\": \"…\"}}, then run `{}`",
                stage.command("finish")
            ),
        )
    })
}
