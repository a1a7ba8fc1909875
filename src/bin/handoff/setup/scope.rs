//! Whom a set-up is for, and where each host keeps such settings.

use std::env;
use std::path::{Path, PathBuf};

use crate::environment::variable;
use crate::host::Host;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Scope {
    /// Everyone who works on the project, through files that are committed.
    Project,
    /// One checkout, through files that git is told to pass over.
    Local,
    /// All of one person's projects.
    User,
}

/// Where a set-up's files are.
#[derive(Clone)]
pub struct Site {
    pub scope: Scope,
    /// The project's top, or the home folder.
    pub root: PathBuf,
}

impl Site {
    pub fn project(root: &Path) -> Self {
        Self {
            scope: Scope::Project,
            root: root.to_owned(),
        }
    }

    pub fn local(root: &Path) -> Self {
        Self {
            scope: Scope::Local,
            root: root.to_owned(),
        }
    }

    pub fn user() -> Option<Self> {
        Some(Self {
            scope: Scope::User,
            root: dunce::canonicalize(env::home_dir()?).ok()?,
        })
    }

    /// A path in the host's folder: from the root, or absolute where a variable has moved the folder.
    pub fn in_folder_of(&self, host: Host, path: &str) -> String {
        let folder = match self.scope {
            Scope::User => users_folder(host),
            Scope::Project | Scope::Local => host.folder(),
        };
        format!("{folder}/{path}")
    }

    /// The file in which Claude Code keeps its MCP servers, beside its folder unless that is moved.
    pub fn claudes_servers(&self) -> String {
        match (self.scope, variable("CLAUDE_CONFIG_DIR")) {
            (Scope::User, Some(folder)) => format!("{folder}/.claude.json"),
            (Scope::User, None) => ".claude.json".to_owned(),
            _ => ".mcp.json".to_owned(),
        }
    }

    /// What `setup` takes for this scope, after a space.
    pub fn flag(&self) -> &'static str {
        match self.scope {
            Scope::Project => "",
            Scope::Local => " --local",
            Scope::User => " --user",
        }
    }

    /// What its hooks take, after a space. Local hooks are the project's own, so that a host which
    /// has both sees one command.
    pub fn hook_flag(&self) -> &'static str {
        match self.scope {
            Scope::User => " --user",
            Scope::Project | Scope::Local => "",
        }
    }
}

fn users_folder(host: Host) -> String {
    let moved_or = |name: &str, usual: &str| variable(name).unwrap_or_else(|| usual.to_owned());

    match host {
        Host::Claude => moved_or("CLAUDE_CONFIG_DIR", ".claude"),
        Host::Codex => moved_or("CODEX_HOME", ".codex"),
        Host::Opencode => moved_or("XDG_CONFIG_HOME", ".config") + "/opencode",
        Host::Pi => moved_or("PI_CODING_AGENT_DIR", ".pi/agent"),
        Host::Copilot => moved_or("COPILOT_HOME", ".copilot"),
        Host::Gemini | Host::Cursor => host.folder(),
    }
}
