//! Commits exactly what a closed ticket's gates approved.

use std::collections::BTreeSet;

use crate::error::{Error, Result};
use crate::event::Hash;
use crate::model::changes::Changes;
use crate::model::ticket::Ticket;
use crate::model::workflow::VIEWS;
use crate::observer::Observer;
use crate::project::changes::{content, differing_from};
use crate::project::commit::EVENT_TRAILER;
use crate::project::{Project, STORE_DIR};
use crate::text::{excerpt, listed};

/// Commits the approved files, the workflow's views and the shared events, unless that was done
/// before. Gives the commit, if there was anything to commit. `event` is the one that closed the ticket.
pub(super) fn commit_approved(
    project: &Project,
    ticket: &Ticket,
    event: Hash,
    approved: &Changes,
    observer: &dyn Observer,
) -> Result<Option<String>> {
    let trailer = format!("{EVENT_TRAILER}{event}");
    if let Some(commit) = project.commit_saying(&trailer) {
        return Ok(Some(commit));
    }

    let changed = changed_files(project, approved);
    if !changed.is_empty() {
        return Err(Error::refused(
            format!("{} changed since the gates approved", listed(changed)),
            "commit by hand, or undo that and try again",
        ));
    }

    let mut paths: BTreeSet<_> = approved.keys().cloned().collect();
    paths.extend(VIEWS.map(str::to_owned));
    paths.extend(shared_chunks(project)?);

    let title = excerpt(&ticket.title, 100);
    let message = format!("{}: {title}\n\n{trailer}", ticket.feature);
    let commit = project.commit_only(&paths, &message)?;

    // A git hook can rewrite a file, or add one, while the commit is made.
    let mut unseen = changed_files(project, approved);
    if let Some(commit) = &commit {
        let committed = project.files_of_commit(commit).into_iter();
        unseen.extend(committed.filter(|path| !paths.contains(path)));
    }
    if !unseen.is_empty() {
        return Err(Error::refused(
            format!(
                "a git hook changed {} in the commit, which no gate has seen",
                listed(unseen)
            ),
            "look at the commit, and if it is right, push it",
        ));
    }

    let left_out = project.uncommitted(&paths)?;
    if !left_out.is_empty() {
        observer.warning(&format!(
            "{} could not be committed, being ignored by git or in a submodule",
            listed(left_out)
        ));
    }

    Ok(commit)
}

/// What is uncommitted in the shared folder, from which a clone learns of the approvals.
fn shared_chunks(project: &Project) -> Result<BTreeSet<String>> {
    let folder = format!("{STORE_DIR}/shared/");
    if !project.root.join(&folder).is_dir() {
        return Ok(BTreeSet::new());
    }

    let mut paths = differing_from(&project.root, project.checked_out().commit.as_deref())?;
    paths.retain(|path| path.starts_with(&folder) && !path.ends_with(".tmp"));
    Ok(paths)
}

/// The approved files that now hold something else.
fn changed_files(project: &Project, approved: &Changes) -> Vec<String> {
    approved
        .iter()
        .filter(|(path, hash)| content(&project.root.join(path)) != **hash)
        .map(|(path, _)| path.clone())
        .collect()
}
