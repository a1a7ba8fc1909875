//! Finds the hosts that are in use.

use std::path::Path;
use std::{env, fs};

use crate::host::Host;

/// The hosts that the project has settings for, or that are installed.
pub fn detected(root: &Path) -> Vec<Host> {
    Host::ALL
        .into_iter()
        .filter(|host| has_settings(root, *host) || is_on_path(host.name()))
        .collect()
}

fn has_settings(root: &Path, host: Host) -> bool {
    let is_file = |name: &str| root.join(name).is_file();
    if host == Host::Opencode && (is_file("opencode.json") || is_file("opencode.jsonc")) {
        return true;
    }

    // Its folder is GitHub's, which nearly every project has.
    if host == Host::Copilot {
        return is_file(".github/copilot-instructions.md");
    }

    let Ok(entries) = fs::read_dir(root.join(host.folder())) else {
        return false;
    };

    // We write this view into `.claude` whichever host is in use, so alone it is no sign of one.
    let names: Vec<_> = entries.flatten().map(|entry| entry.file_name()).collect();
    names != ["plan-progress.md"]
}

pub fn is_on_path(program: &str) -> bool {
    let Some(path) = env::var_os("PATH") else {
        return false;
    };

    let names = ["", ".exe", ".cmd"].map(|extension| format!("{program}{extension}"));
    env::split_paths(&path).any(|dir| names.iter().any(|name| dir.join(name).is_file()))
}
