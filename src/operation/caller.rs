//! Who calls the library.

use crate::project::Project;
use crate::store::Store;
use crate::template::Templates;
use crate::text::{prose, shell_flag};

/// Who calls the library, as they declare it.
#[derive(Clone)]
pub struct Caller {
    pub actor: String,
    /// The agent host, such as `claude`.
    pub host: Option<String>,
    /// The host's conversation.
    pub session: Option<String>,
    /// Whether that comes from the host, and the agent has not named it.
    pub is_session_inferred: bool,
    /// The event or the time at which the ledger is read, if not now.
    pub at: Option<String>,
}

impl Caller {
    /// The flag that ties a printed command to this session, after a space. It is empty for a
    /// session that was inferred, since the next command will infer it again.
    pub fn session_flag(&self) -> String {
        match &self.session {
            Some(session) if !self.is_session_inferred => {
                format!(" {}", shell_flag("--session-id", session))
            }
            _ => String::new(),
        }
    }

    pub fn templates(&self, project: &Project, store: &Store) -> Templates {
        let language = project.config.language.as_deref();
        Templates::new(
            project.templates_dir(),
            language.map(prose::language_name),
            self.session_flag(),
            store.observer().clone(),
        )
    }
}
