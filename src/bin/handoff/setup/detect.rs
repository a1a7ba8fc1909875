//! Finds the hosts that are in use.

use std::fs;
use std::path::{Path, PathBuf};

use crate::host::Host;

pub fn on_path(program: &str) -> Option<PathBuf> {
    let names = [
        program.to_owned(),
        format!("{program}.exe"),
        format!("{program}.cmd"),
    ];
    std::env::split_paths(&std::env::var_os("PATH")?)
        .flat_map(|dir| names.clone().map(|name| dir.join(name)))
        .find(|path| path.is_file())
}

/// The hosts that the project has a folder for, or that are installed.
pub fn detected(root: &Path) -> Vec<Host> {
    // Our own view lives in .claude, whoever wrote it.
    let has_folder = |host: &Host| {
        fs::read_dir(root.join(format!(".{}", host.name()))).is_ok_and(|entries| {
            let names: Vec<_> = entries.flatten().map(|entry| entry.file_name()).collect();
            names != ["plan-progress.md"]
        })
    };
    let has_file = |host: &Host| {
        ["json", "jsonc"]
            .iter()
            .any(|kind| root.join(host.name()).with_extension(kind).is_file())
    };
    Host::ALL
        .into_iter()
        .filter(|host| {
            has_folder(host)
                || (*host == Host::Opencode && has_file(host))
                || on_path(host.name()).is_some()
        })
        .collect()
}
