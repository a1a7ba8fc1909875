//! From what a user or the config calls a remote to one that can be synced with.

use std::path::{Path, PathBuf};
use std::time::Instant;

use super::Ledger;
use crate::error::{Error, IoContext, Result};
use crate::project::STORE_DIR;
use crate::sync::Remote;
use crate::sync::folder::Folder;
use crate::sync::git::{self, Git};
use crate::sync::peers::Address;

pub(super) struct Located {
    pub address: Address,
    /// What messages call it.
    pub label: String,
    /// Names its progress.
    pub key: String,
    /// As it was given, with any credentials.
    given: String,
}

fn is_nats(name: &str) -> bool {
    name.starts_with("nats://") || name.starts_with("tls://")
}

/// A NATS URL's servers, and the name after them.
fn split_url(url: &str) -> (&str, &str) {
    let hosts = url
        .rfind('@')
        .max(url.rfind("://").map(|at| at + 3))
        .unwrap_or(0);
    url[hosts..].find('/').map_or((url, ""), |at| {
        (&url[..hosts + at], url[hosts + at..].trim_matches('/'))
    })
}

fn without_credentials(url: &str) -> String {
    let servers = url
        .split("://")
        .map(|part| part.rsplit('@').next().unwrap_or(part));
    servers.collect::<Vec<_>>().join("://")
}

impl Ledger {
    /// `.handoff/shared` in this worktree, unless a symlink leads it elsewhere.
    pub(super) fn shared_dir(&self) -> Option<PathBuf> {
        let dir = self.project.root.join(STORE_DIR).join("shared");
        (dir.is_dir() && dir.canonicalize().is_ok_and(|real| real == dir)).then_some(dir)
    }

    pub(super) fn located(&self, address: Address) -> Located {
        let label = match &address {
            Address::Git { name, .. } | Address::Nats(name) => name.clone(),
            Address::Folder(dir) => dir.display().to_string(),
            Address::Shared => format!("{STORE_DIR}/shared"),
        };
        // Each worktree has its own shared folder.
        let place = (address == Address::Shared).then_some(&self.project.root);
        Located {
            key: format!("{address:?} {place:?}"),
            given: label.clone(),
            label,
            address,
        }
    }

    /// The remote that is named, else the configured one, else git's `origin`.
    pub(super) fn locate_remote(&self, name: Option<&str>, dir: Option<&Path>) -> Result<Located> {
        let (project, config) = (&self.project, &self.project.config.sync);
        let dir = dir
            .map(|dir| {
                if dir.starts_with(STORE_DIR) {
                    project.root.join(dir)
                } else {
                    project.cwd.join(dir)
                }
            })
            .or_else(|| {
                Some(
                    project
                        .root
                        .join(config.dir.as_ref().filter(|_| name.is_none())?),
                )
            });
        if let Some(dir) = dir {
            let real = project.target(
                &project.root,
                &std::path::absolute(&dir)
                    .doing("find", &dir)?
                    .to_string_lossy(),
                self.store.dir(),
            );
            let dir = project.root.join(&real.real);
            return match real.is_reserved {
                true if dir == project.root.join(STORE_DIR).join("shared") => {
                    Ok(self.located(Address::Shared))
                }
                true => Err(Error::refused(
                    format!("{} is inside .git or the ledger's store", dir.display()),
                    "give .handoff/shared, or a folder elsewhere",
                )),
                false => Ok(self.located(Address::Folder(dir))),
            };
        }
        match name.or(config.remote.as_deref()) {
            Some(url) if is_nats(url) => Ok(Located {
                given: url.to_owned(),
                ..self.located(Address::Nats(without_credentials(url)))
            }),
            Some(url) if url.contains("://") => Err(Error::usage(
                "a git remote goes by its name, not its URL",
                "add it with `git remote add`, and give that name",
            )),
            _ if project.repository.is_none() => Err(Error::not_found(
                "there is no git remote, as this is no git repository",
                "give --dir PATH or a nats:// URL",
            )),
            name => {
                let name = name.unwrap_or("origin");
                Ok(self.located(Address::Git {
                    urls: git::urls_of(&project.root, name)?,
                    name: name.to_owned(),
                }))
            }
        }
    }

    /// A sync that nobody asked for has a `deadline`.
    pub(super) fn connect(
        &self,
        remote: &Located,
        deadline: Option<Instant>,
    ) -> Result<Box<dyn Remote>> {
        Ok(match &remote.address {
            Address::Git { name, .. } => {
                Box::new(Git::new(self.project.root.clone(), name.clone(), deadline))
            }
            Address::Folder(dir) => Box::new(Folder::new(dir.clone(), true)),
            Address::Shared => Box::new(Folder::new(
                self.project.root.join(STORE_DIR).join("shared"),
                deadline.is_none(),
            )),
            Address::Nats(_) => {
                let (servers, name) = split_url(&remote.given);
                if !name
                    .chars()
                    .all(|c| c.is_ascii_alphanumeric() || "-_".contains(c))
                {
                    return Err(Error::usage(
                        "the name after the NATS server is not a plain word",
                        "write the URL as nats://host:4222/name",
                    ));
                }
                nats(
                    servers,
                    if name.is_empty() { "ledger" } else { name },
                    deadline,
                )?
            }
        })
    }
}

#[cfg(feature = "nats")]
fn nats(servers: &str, name: &str, deadline: Option<Instant>) -> Result<Box<dyn Remote>> {
    Ok(Box::new(crate::sync::nats::Nats::connect(
        servers, name, deadline,
    )?))
}

#[cfg(not(feature = "nats"))]
fn nats(_: &str, _: &str, _: Option<Instant>) -> Result<Box<dyn Remote>> {
    Err(Error::refused(
        "this build of handoff cannot reach NATS",
        "install it again with `--features nats`",
    ))
}
