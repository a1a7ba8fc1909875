//! Making checkpoints, and holding the ledger against one.

use std::io::Read;
use std::path::Path;

use serde::Serialize;

use super::Ledger;
use crate::error::{Error, Result};
use crate::project::signing;
use crate::store::verify::{Checkpoint, Verification};
use crate::text::decode::read_document;

/// A statement of every chain's heads. The two texts, one after the other, are its file.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct SignedCheckpoint {
    /// The statement.
    pub statement: String,
    /// Its signature, as `ssh-keygen -Y sign` writes it for the namespace `handoff-ledger`.
    pub signature: Option<String>,
}

impl Ledger {
    /// States the heads of an undamaged ledger, and signs that with an SSH key if one is given.
    pub fn checkpoint(&self, key: Option<&Path>) -> Result<SignedCheckpoint> {
        self.refuse_the_past()?;
        self.store.restore_if_deleted()?;
        let statement = self.store.checkpoint()?.to_string();
        let signature = key
            .map(|key| signing::sign(&self.project.cwd.join(key), &statement))
            .transpose()?;
        Ok(SignedCheckpoint {
            statement,
            signature,
        })
    }

    /// As [`verify`](Self::verify), and checks that all that the checkpoint covered is still there.
    /// With `allowed_signers` it must be signed by one of them, within the text or in `NAME.sig` beside it.
    pub fn verify_checkpoint(
        &self,
        name: &Path,
        reader: impl Read,
        allowed_signers: Option<&Path>,
    ) -> Result<Verification> {
        let (shown, cwd) = (name.display().to_string(), &self.project.cwd);
        let text = read_document(&shown, reader)?;
        let (statement, signature) =
            text.split_at(text.find("-----BEGIN SSH SIGNATURE").unwrap_or(text.len()));
        let checkpoint = Checkpoint::parse(statement).map_err(|line| {
            Error::refused(
                format!("{shown} is not a whole checkpoint, from line {line}"),
                "give a file that `handoff checkpoint` made",
            )
        })?;
        let beside = || std::fs::read_to_string(cwd.join(format!("{shown}.sig"))).ok();
        let signed = match (
            Some(signature.to_owned())
                .filter(|text| !text.is_empty())
                .or_else(beside),
            allowed_signers,
        ) {
            (Some(signature), Some(allowed)) => {
                format!(
                    "signed by {}",
                    signing::signer(&cwd.join(allowed), statement, &signature)?
                )
            }
            (None, Some(_)) => {
                return Err(Error::refused(
                    format!("{shown} is not signed"),
                    "make it with `handoff checkpoint --sign KEY`",
                ));
            }
            (Some(_), None) => "whose signature was not checked; give --allowed-signers".to_owned(),
            (None, None) => "which is not signed".to_owned(),
        };
        let mut report = self.verify_against(Some((&checkpoint, &shown)))?;
        report.notes.push(format!(
            "held against the checkpoint of {}, {signed}",
            checkpoint.time.to_rfc3339_seconds()
        ));
        Ok(report)
    }
}
