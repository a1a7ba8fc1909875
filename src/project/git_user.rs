//! The name that git would give a commit's author, read from git's files: starting `git` takes
//! longer than a whole command of ours.

use std::env;
use std::path::{Path, PathBuf};

use super::Project;
use super::git_config::{self, Setting};
use crate::disk;

/// Git follows includes no deeper than this.
const INCLUDE_DEPTH: usize = 10;

/// What the files that were read so far say.
#[derive(Default)]
struct Names {
    /// `author.name`, which goes before `user.name` wherever either is set.
    author: Option<String>,
    user: Option<String>,
    /// True if a name is set under a condition that only git can judge.
    is_uncertain: bool,
}

impl Project {
    /// Git's name for whoever works here, if they have given it one.
    pub fn git_user(&self) -> Option<String> {
        if let Some(name) = variable("GIT_AUTHOR_NAME") {
            return Some(name);
        }

        let mut names = Names::default();
        for file in self.git_config_files() {
            self.read_names(&file, 0, &mut names);
        }
        read_names_of_environment(&mut names);

        if names.is_uncertain {
            return self
                .ask_git("author.name")
                .or_else(|| self.ask_git("user.name"));
        }
        names.author.filter(|name| !name.is_empty()).or(names.user)
    }

    /// Git's configuration files. A later one overrides an earlier.
    fn git_config_files(&self) -> Vec<PathBuf> {
        let mut files = Vec::new();

        let skips_system = variable("GIT_CONFIG_NOSYSTEM")
            .is_some_and(|value| !matches!(value.as_str(), "0" | "false" | "no" | "off"));
        if !skips_system {
            let named = env::var_os("GIT_CONFIG_SYSTEM");
            files.push(named.map_or_else(|| "/etc/gitconfig".into(), PathBuf::from));
        }

        if let Some(named) = env::var_os("GIT_CONFIG_GLOBAL") {
            files.push(named.into());
        } else {
            let xdg = variable("XDG_CONFIG_HOME").map(|dir| Path::new(&dir).join("git/config"));
            files.extend(xdg.or_else(|| in_home(".config/git/config")));
            files.extend(in_home(".gitconfig"));
        }

        if let Some(repository) = &self.repository {
            files.push(repository.common_dir.join("config"));
            files.push(repository.git_dir.join("config.worktree"));
        }
        files
    }

    fn read_names(&self, file: &Path, depth: usize, names: &mut Names) {
        let Ok(bytes) = disk::read_regular(file) else {
            return;
        };

        for setting in git_config::settings(&String::from_utf8_lossy(&bytes)) {
            if setting.key == "path" && depth < INCLUDE_DEPTH {
                self.follow_include(file, &setting, depth + 1, names);
            } else if setting.key == "name" && setting.subsection.is_none() {
                names.set(&setting.section, setting.value);
            }
        }
    }

    /// Reads the file that a `path` of `file` names, if it is an include that applies here.
    fn follow_include(&self, file: &Path, setting: &Setting, depth: usize, names: &mut Names) {
        let applies = match (setting.section.as_str(), &setting.subsection) {
            ("include", None) => Some(true),
            ("includeif", Some(condition)) => self.meets(condition),
            _ => return,
        };
        let included = file.with_file_name(with_home(&setting.value));

        match applies {
            Some(true) => self.read_names(&included, depth, names),
            Some(false) => {}
            None => {
                let mut theirs = Names::default();
                self.read_names(&included, depth, &mut theirs);
                let sets_a_name = theirs.author.is_some() || theirs.user.is_some();
                names.is_uncertain |= sets_a_name || theirs.is_uncertain;
            }
        }
    }

    /// Whether an include's condition holds. `None` for any but the usual `gitdir:FOLDER/`.
    fn meets(&self, condition: &str) -> Option<bool> {
        let Some(repository) = &self.repository else {
            return Some(false);
        };
        let pattern = condition.strip_prefix("gitdir:")?;
        let folder = with_home(pattern);
        if !pattern.ends_with('/') || pattern.contains(['*', '?', '[']) || !folder.is_absolute() {
            return None;
        }

        match dunce::canonicalize(&folder) {
            // Behind a symlink, git's answer depends on how the shell got here.
            Ok(real) if real != folder => None,
            _ => Some(repository.git_dir.starts_with(folder)),
        }
    }

    fn ask_git(&self, key: &str) -> Option<String> {
        let output = self.repository.as_ref()?.run(&["config", "--get", key])?;
        let name = output.trim();
        (!name.is_empty()).then(|| name.to_owned())
    }
}

impl Names {
    /// Takes note of `SECTION.name`, if that is one of the two.
    fn set(&mut self, section: &str, name: String) {
        match section {
            "author" => self.author = Some(name),
            "user" => self.user = Some(name),
            _ => {}
        }
    }
}

/// Reads the settings that the environment puts above all files.
fn read_names_of_environment(names: &mut Names) {
    let count = variable("GIT_CONFIG_COUNT").and_then(|count| count.parse().ok());
    for number in 0..count.unwrap_or(0_usize) {
        let Some(key) = variable(&format!("GIT_CONFIG_KEY_{number}")) else {
            break;
        };
        if let Some(section) = key.to_lowercase().strip_suffix(".name") {
            let value = variable(&format!("GIT_CONFIG_VALUE_{number}"));
            names.set(section, value.unwrap_or_default());
        }
    }

    // This is how `git -c` reaches the hooks and aliases that git runs, in a quoting of its own.
    let parameters = variable("GIT_CONFIG_PARAMETERS").unwrap_or_default();
    names.is_uncertain |= parameters.to_lowercase().contains(".name");
}

/// A variable that is empty, or is not text, counts as unset.
fn variable(name: &str) -> Option<String> {
    env::var(name).ok().filter(|value| !value.is_empty())
}

fn in_home(path: &str) -> Option<PathBuf> {
    let home = env::var_os("HOME").or_else(|| env::var_os("USERPROFILE"))?;
    Some(Path::new(&home).join(path))
}

/// The path with a leading `~/` read as the home folder.
fn with_home(path: &str) -> PathBuf {
    let expanded = path.strip_prefix("~/").and_then(in_home);
    expanded.unwrap_or_else(|| path.into())
}
