//! From what a user or the config calls a remote to one that can be synced with.

use std::path::{Path, PathBuf};
use std::time::Instant;

use super::request::SyncRequest;
use crate::error::{Error, IoContext, Result};
use crate::ledger::Ledger;
use crate::project::STORE_DIR;
use crate::sync::Remote;
use crate::sync::folder::{Folder, Gone};
use crate::sync::git::{self, Git};
use crate::sync::peers::Address;

const SHARED: &str = "shared";
const DEFAULT_GIT_REMOTE: &str = "origin";
const DEFAULT_STREAM: &str = "ledger";

/// A remote whose address is known, and which has not been reached yet.
pub struct Located {
    pub address: Address,
    /// What messages call it.
    pub label: String,
    /// The key under which the store keeps its progress with this remote.
    pub key: String,
    /// As it was given, with any credentials.
    given: String,
}

impl Ledger {
    pub(super) fn shared_path(&self) -> PathBuf {
        self.project.root.join(STORE_DIR).join(SHARED)
    }

    /// `.handoff/shared` in this worktree, unless a symlink leads it elsewhere.
    pub(crate) fn shared_dir(&self) -> Option<PathBuf> {
        let dir = self.shared_path();
        let is_here = dir.is_dir() && dunce::canonicalize(&dir).is_ok_and(|real| real == dir);
        is_here.then_some(dir)
    }

    /// Whether a bare `handoff sync` would have somewhere to go.
    pub(in crate::ledger) fn has_a_remote(&self) -> bool {
        self.locate_remote(&SyncRequest::new()).is_ok()
    }

    pub(super) fn located(&self, address: Address) -> Located {
        let label = match &address {
            Address::Git { name, .. } | Address::Nats(name) => name.clone(),
            Address::Folder(dir) => dir.display().to_string(),
            Address::Shared => format!("{STORE_DIR}/{SHARED}"),
        };
        // Each worktree has its own shared folder.
        let worktree = (address == Address::Shared).then_some(&self.project.root);

        Located {
            key: format!("{address:?} {worktree:?}"),
            given: label.clone(),
            label,
            address,
        }
    }

    /// The remote that is named, else the configured one, else git's `origin`.
    pub(super) fn locate_remote(&self, request: &SyncRequest) -> Result<Located> {
        let project = &self.project;
        let config = &project.config.sync;

        match (&request.dir, &request.remote, &config.dir) {
            // `.handoff/shared` means the same folder from anywhere in the project.
            (Some(dir), ..) if dir.starts_with(STORE_DIR) => {
                self.locate_folder(&project.root.join(dir))
            }
            (Some(dir), ..) => self.locate_folder(&project.cwd.join(dir)),
            (None, Some(name), _) => self.locate_named(name),
            (None, None, Some(dir)) => self.locate_folder(&project.root.join(dir)),
            (None, None, None) => {
                self.locate_named(config.remote.as_deref().unwrap_or(DEFAULT_GIT_REMOTE))
            }
        }
    }

    fn locate_folder(&self, dir: &Path) -> Result<Located> {
        let project = &self.project;
        let absolute = std::path::absolute(dir).doing("find", dir)?;
        let store_dir = self.store.layout().dir();
        let target = project.target(&project.root, &absolute.to_string_lossy(), store_dir);
        let dir = project.root.join(&target.real);

        if !target.is_reserved {
            return Ok(self.located(Address::Folder(dir)));
        }
        if dir == self.shared_path() {
            return Ok(self.located(Address::Shared));
        }
        Err(Error::refused(
            format!("{} is inside .git or the ledger's store", dir.display()),
            "give .handoff/shared, or a folder elsewhere",
        ))
    }

    fn locate_named(&self, name: &str) -> Result<Located> {
        if name.starts_with("nats://") || name.starts_with("tls://") {
            return Ok(Located {
                given: name.to_owned(),
                ..self.located(Address::Nats(without_credentials(name)))
            });
        }
        if name.contains("://") {
            return Err(Error::usage(
                "a git remote goes by its name, not its URL",
                "add it with `git remote add`, and give that name",
            ));
        }
        if self.project.repository.is_none() {
            return Err(Error::not_found(
                "there is no git remote, as this is no git repository",
                "give --dir PATH or a nats:// URL",
            ));
        }

        Ok(self.located(Address::Git {
            urls: git::urls_of(&self.project.root, name)?,
            name: name.to_owned(),
        }))
    }

    /// A sync that nobody asked for has a `deadline`.
    pub(super) fn connect(
        &self,
        remote: &Located,
        deadline: Option<Instant>,
    ) -> Result<Box<dyn Remote>> {
        let root = self.project.root.clone();

        match &remote.address {
            Address::Git { name, .. } => Ok(Box::new(Git::new(root, name.clone(), deadline))),
            Address::Folder(dir) => Ok(Box::new(Folder::new(dir.clone(), Gone::Lost))),
            Address::Shared => {
                // Someone who asks wants this branch to have it all. Unasked, we do not copy what
                // is committed on other branches into this one.
                let gone = match deadline {
                    None => Gone::Lost,
                    Some(_) => Gone::LostUnlessCommitted(root),
                };
                Ok(Box::new(Folder::new(self.shared_path(), gone)))
            }
            Address::Nats(_) => {
                let (servers, stream) = split_nats_url(&remote.given)?;
                connect_to_nats(servers, stream, deadline)
            }
        }
    }
}

/// A NATS URL's servers, and the stream's name after them.
fn split_nats_url(url: &str) -> Result<(&str, &str)> {
    // A password may hold a slash, so the search for the name starts after it.
    let after_scheme = url.rfind("://").map(|at| at + "://".len());
    let last_host = url.rfind('@').max(after_scheme).unwrap_or(0);
    let (servers, name) = match url[last_host..].find('/') {
        Some(slash) => url.split_at(last_host + slash),
        None => (url, ""),
    };

    let name = name.trim_matches('/');
    if name.contains(|c: char| !c.is_ascii_alphanumeric() && !"-_".contains(c)) {
        return Err(Error::usage(
            "the name after the NATS server is not a plain word",
            "write the URL as nats://host:4222/name",
        ));
    }

    if name.is_empty() {
        return Ok((servers, DEFAULT_STREAM));
    }
    Ok((servers, name))
}

/// The URL with nothing before any server's `@`. It may list several servers.
fn without_credentials(url: &str) -> String {
    let parts: Vec<_> = url
        .split("://")
        .map(|part| part.rsplit('@').next().unwrap_or(part))
        .collect();
    parts.join("://")
}

#[cfg(feature = "nats")]
fn connect_to_nats(
    servers: &str,
    name: &str,
    deadline: Option<Instant>,
) -> Result<Box<dyn Remote>> {
    let nats = crate::sync::nats::Nats::connect(servers, name, deadline)?;
    Ok(Box::new(nats))
}

#[cfg(not(feature = "nats"))]
fn connect_to_nats(_: &str, _: &str, _: Option<Instant>) -> Result<Box<dyn Remote>> {
    Err(Error::refused(
        "this build of handoff cannot reach NATS",
        "install it again with `--features nats`",
    ))
}
