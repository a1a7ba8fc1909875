//! The handle on a project's ledger.

use std::fmt;
use std::path::Path;

use crate::document::Meanings;
use crate::error::{Error, Result};
use crate::model::handoff::branch_key;
use crate::observer::Observer;
use crate::operation::{Caller, Operation, refuse_secret_name};
use crate::project::Project;
use crate::store::Store;
use crate::template::Templates;
use crate::text::secrets::Secrets;

/// A project's ledger. It holds no lock and no open file between calls, and threads can share it.
pub struct Ledger {
    pub(crate) project: Project,
    pub(crate) store: Store,
    pub(crate) caller: Caller,
    pub(super) meanings: Meanings,
    pub(super) secrets: Secrets,
}

impl Ledger {
    pub(super) fn new(project: Project, store: Store, caller: Caller) -> Result<Self> {
        Ok(Self {
            meanings: Meanings::new(project.config.headings.clone()),
            secrets: project.config.secrets.compiled()?,
            project,
            store,
            caller,
        })
    }

    /// The project's top folder, from which recorded paths start.
    pub fn root(&self) -> &Path {
        &self.project.root
    }

    /// This ledger in the worktree at `root`, if that shares its store.
    pub(super) fn seen_from(&self, root: &Path) -> Result<Option<Self>> {
        let project = Project::discover(root)?;
        if project.store_location().home != self.store.home() {
            return Ok(None);
        }

        // Our session did not make whatever edits are found there.
        let caller = Caller {
            session: None,
            ..self.caller.clone()
        };
        Self::new(project, self.store.clone(), caller).map(Some)
    }

    pub(crate) fn operation(&self) -> Operation<'_> {
        Operation::new(
            &self.project,
            &self.store,
            &self.meanings,
            &self.secrets,
            &self.caller,
        )
    }

    /// The key of the branch that is checked out.
    pub(crate) fn branch_key(&self) -> String {
        let repository = self.project.repository.as_ref();
        match repository.and_then(|git| git.checkout().branch) {
            Some(branch) => branch,
            None => branch_key(None, Some(&self.project.worktree_id())),
        }
    }

    pub(crate) fn observer(&self) -> &dyn Observer {
        &**self.store.observer()
    }

    pub(crate) fn templates(&self) -> Templates {
        self.caller.templates(&self.project, &self.store)
    }

    /// The flag that ties a printed command to this session, after a space.
    pub(crate) fn session_flag(&self) -> String {
        self.caller.session_flag()
    }

    pub(super) fn refuse_secret_name(&self, what: &str, name: &str) -> Result<()> {
        refuse_secret_name(&self.secrets, what, name)
    }

    pub(super) fn refuse_the_past(&self) -> Result<()> {
        if self.caller.at.is_some() {
            return Err(Error::usage(
                "this command works on the ledger as it is now, and takes no --at",
                "leave out --at",
            ));
        }
        Ok(())
    }
}

impl fmt::Debug for Ledger {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Ledger")
            .field("root", &self.project.root)
            .field("store", &self.store.layout().dir())
            .finish_non_exhaustive()
    }
}
