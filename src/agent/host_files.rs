//! The files outside the project that a host tells its agent to use: long output, plans and memory.

use std::env;
use std::path::{MAIN_SEPARATOR, Path, PathBuf};

use crate::model::guard::{Access, Target, covers};

/// A host's folder, and the places in it that are the agent's.
struct HostFolder {
    /// The variable that moves the folder.
    variable: Option<&'static str>,
    in_home: &'static str,
    readable: &'static [&'static str],
    writable: &'static [&'static str],
}

const HOST_FOLDERS: [HostFolder; 4] = [
    HostFolder {
        variable: Some("CLAUDE_CONFIG_DIR"),
        in_home: ".claude",
        readable: &["projects/*/*/tool-results/**"],
        writable: &["plans/**", "projects/*/memory/**"],
    },
    HostFolder {
        variable: None,
        in_home: ".gemini",
        readable: &["tmp/**/tool-outputs/**"],
        writable: &["tmp/**/plans/**", "tmp/*/memory/**"],
    },
    HostFolder {
        variable: Some("XDG_DATA_HOME"),
        in_home: ".local/share",
        readable: &["opencode/tool-output/**"],
        writable: &["opencode/plans/**"],
    },
    HostFolder {
        variable: Some("COPILOT_HOME"),
        in_home: ".copilot",
        readable: &[],
        writable: &["session-state/*/plan.md", "session-state/*/files/**"],
    },
];

/// Output that hosts leave in a temporary folder, wherever that is.
const TEMPORARY_OUTPUT: [&str; 3] = [
    "**/claude*/**/tasks/*.output",
    "**/pi-bash-*.log",
    "**/*copilot-tool-output-*",
];

pub fn is_the_hosts_own(access: Access, target: &Target) -> bool {
    if target.is_inside || target.is_reserved {
        return false;
    }

    let from_the_top = target.real.trim_start_matches('/');
    if access == Access::Read && is_among(&TEMPORARY_OUTPUT, from_the_top) {
        return true;
    }
    HOST_FOLDERS
        .iter()
        .any(|it| it.allows(access, &target.real))
}

impl HostFolder {
    fn allows(&self, access: Access, path: &str) -> bool {
        let Some(folder) = self.real_path() else {
            return false;
        };
        let Ok(inner) = Path::new(path).strip_prefix(folder) else {
            return false;
        };

        let inner = inner.to_string_lossy().replace(MAIN_SEPARATOR, "/");
        is_among(self.writable, &inner)
            || (access == Access::Read && is_among(self.readable, &inner))
    }

    fn real_path(&self) -> Option<PathBuf> {
        let folder = match self.variable.and_then(env::var_os) {
            Some(named) if !named.is_empty() => PathBuf::from(named),
            _ => env::home_dir()?.join(self.in_home),
        };
        dunce::canonicalize(folder).ok()
    }
}

fn is_among(patterns: &[&str], path: &str) -> bool {
    patterns.iter().any(|pattern| covers(pattern, path))
}
