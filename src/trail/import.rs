//! Making trails from transcripts, for sessions that no hook has seen.

use serde::Serialize;

use super::files::{KEPT_FOR, Trails};
use crate::error::{IoContext, Result};
use crate::event::Timestamp;
use crate::model::trail::Trail;
use crate::transcript::{self, Found};

/// A session that was found in its host's folder.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct ImportedSession {
    /// The agent host, such as `claude`.
    pub host: String,
    /// The host's id for the session.
    pub session_id: String,
    /// Where its transcript is.
    pub transcript: String,
    /// Whether it had a trail already, which is only brought up to date.
    pub known: bool,
    /// How many of the user's requests its trail has. With none, no trail is made.
    pub requests: usize,
}

impl Trails<'_> {
    /// Gives each of the project's latest sessions a trail. `branch` is the key of the one that is
    /// checked out.
    pub fn import(&self, branch: &str, is_dry_run: bool) -> Result<Vec<ImportedSession>> {
        let since = Timestamp::now().before(KEPT_FOR);
        let mut imported = Vec::new();

        for found in transcript::latest_of_project(&self.project.root, since) {
            let known = self.of_session(&found.session);
            let is_known = known.is_some();
            let trail = self.read_whole(&found, known.unwrap_or_default(), branch);
            let requests = trail.requests.kept.len();

            if !is_dry_run && is_known {
                self.connect(&found)?;
            } else if !is_dry_run && requests > 0 {
                let file = self.file(&found.session);
                file.update(|stored| *stored = trail)
                    .doing("write", file.path())?;
            }
            imported.push(ImportedSession {
                host: found.host.to_owned(),
                session_id: found.session,
                transcript: found.path.display().to_string(),
                known: is_known,
                requests,
            });
        }
        Ok(imported)
    }

    /// The trail with all that the transcript adds to it. Nothing is written.
    fn read_whole(&self, found: &Found, mut trail: Trail, branch: &str) -> Trail {
        found.host.clone_into(&mut trail.host);
        branch.clone_into(&mut trail.branch);
        trail.session.clone_from(&found.session);
        trail.transcript = Some(found.path.clone());

        self.read_into(&mut trail);
        trail.commit = trail.began.and_then(|began| self.project.commit_at(began));
        trail
    }

    /// Tells a trail that hooks have fed where its transcript is, if they have not.
    fn connect(&self, found: &Found) -> Result<()> {
        let file = self.file(&found.session);
        let name_it = |trail: &mut Trail| {
            trail.transcript.get_or_insert_with(|| found.path.clone());
        };

        let mut trail = file.update(name_it).doing("write", file.path())?;
        self.catch_up(&mut trail);
        Ok(())
    }
}
