//! Making checkpoints, and holding the ledger against one.

use std::io::Read;
use std::path::Path;

use serde::Serialize;

use crate::disk;
use crate::error::{Error, Result};
use crate::ledger::Ledger;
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

const SIGNATURE_START: &str = "-----BEGIN SSH SIGNATURE";

impl Ledger {
    /// States the heads of an undamaged ledger, and signs that with an SSH key if one is given.
    pub fn checkpoint(&self, key: Option<&Path>) -> Result<SignedCheckpoint> {
        self.refuse_the_past()?;
        self.store.recover()?;

        let statement = self.store.checkpoint()?.to_string();
        let signature = match key {
            Some(key) => Some(signing::sign(&self.project.cwd.join(key), &statement)?),
            None => None,
        };
        Ok(SignedCheckpoint {
            statement,
            signature,
        })
    }

    /// As [`verify`](Self::verify), and checks that all that the checkpoint covered is still there.
    /// With `allowed_signers` it must be signed by one of them, within the text or in `NAME.sig`
    /// beside it.
    pub fn verify_checkpoint(
        &self,
        name: &Path,
        reader: impl Read,
        allowed_signers: Option<&Path>,
    ) -> Result<Verification> {
        let name = name.display().to_string();
        let signed = self.read_signed(&name, reader)?;
        let checkpoint = Checkpoint::parse(&signed.statement).map_err(|line| {
            Error::refused(
                format!("{name} is not a whole checkpoint, from line {line}"),
                "give a file that `handoff checkpoint` made",
            )
        })?;
        let about_the_signature = self.check_signature(&name, &signed, allowed_signers)?;

        let mut report = self.verify_against(Some((&checkpoint, &name)))?;
        report.notes.push(format!(
            "held against the checkpoint of {}, {about_the_signature}",
            checkpoint.time.to_rfc3339_seconds()
        ));
        Ok(report)
    }

    fn read_signed(&self, name: &str, reader: impl Read) -> Result<SignedCheckpoint> {
        let mut statement = read_document(name, reader)?;

        let signature = match statement.find(SIGNATURE_START) {
            Some(start) => Some(statement.split_off(start)),
            None => {
                let beside = self.project.cwd.join(format!("{name}.sig"));
                let bytes = disk::read_regular(&beside).ok();
                bytes.and_then(|bytes| String::from_utf8(bytes).ok())
            }
        };
        Ok(SignedCheckpoint {
            statement,
            signature,
        })
    }

    /// What can be said of the signature, as the end of a sentence.
    fn check_signature(
        &self,
        name: &str,
        signed: &SignedCheckpoint,
        allowed_signers: Option<&Path>,
    ) -> Result<String> {
        match (&signed.signature, allowed_signers) {
            (Some(signature), Some(allowed)) => {
                let allowed = self.project.cwd.join(allowed);
                let signer = signing::signer(&allowed, &signed.statement, signature)?;
                Ok(format!("signed by {signer}"))
            }
            (None, Some(_)) => Err(Error::refused(
                format!("{name} is not signed"),
                "make it with `handoff checkpoint --sign KEY`",
            )),
            (Some(_), None) => {
                Ok("whose signature was not checked; give --allowed-signers".to_owned())
            }
            (None, None) => Ok("which is not signed".to_owned()),
        }
    }
}
