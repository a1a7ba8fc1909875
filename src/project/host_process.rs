//! The process of the agent host that runs a hook, and whether such a process still lives.

use std::ffi::OsString;
use std::fs;
use std::path::Path;

use sysinfo::{Pid, ProcessRefreshKind, ProcessStatus, ProcessesToUpdate, System, UpdateKind};

use crate::event::Hash;
use crate::model::trail::HostProcess;

/// No host is further above a hook, or above a command of its agent, than this.
const MOST_ANCESTORS: usize = 12;
/// Systems round the time at which a process started.
const START_TOLERANCE_SECONDS: u64 = 2;

const SHELLS: [&str; 9] = [
    "sh",
    "bash",
    "dash",
    "zsh",
    "fish",
    "ksh",
    "cmd",
    "powershell",
    "pwsh",
];
/// Programs that only start another.
const WRAPPERS: [&str; 7] = ["handoff", "env", "timeout", "nice", "direnv", "mise", "uv"];

/// One process, as far as it matters here.
struct Process {
    id: u32,
    parent: Option<Pid>,
    started: u64,
    words: Vec<String>,
}

/// What the system is asked about each process.
fn details() -> ProcessRefreshKind {
    ProcessRefreshKind::nothing()
        .without_tasks()
        .with_cmd(UpdateKind::Always)
}

impl From<&sysinfo::Process> for Process {
    fn from(process: &sysinfo::Process) -> Self {
        let word = |word: &OsString| word.to_string_lossy().into_owned();
        Self {
            id: process.pid().as_u32(),
            parent: process.parent(),
            started: process.start_time(),
            words: process.cmd().iter().map(word).collect(),
        }
    }
}

impl Process {
    /// `None` if it has ended.
    fn of(id: Pid) -> Option<Self> {
        let mut system = System::new().ok()?;
        system.refresh_processes_specifics(ProcessesToUpdate::Some(&[id]), false, details());

        let process = system.process(id)?;
        let has_ended = matches!(
            process.status(),
            ProcessStatus::Zombie | ProcessStatus::Dead
        );
        (!has_ended).then(|| Self::from(process))
    }

    fn program(&self) -> String {
        let path = Path::new(self.words.first().map_or("", |word| word.trim()));
        path.file_stem()
            .unwrap_or_default()
            .to_string_lossy()
            .to_lowercase()
    }

    /// Whether it ends with the one command that it was started for.
    fn is_a_wrapper(&self) -> bool {
        let names_us = |word: &String| {
            Path::new(word)
                .file_stem()
                .is_some_and(|it| it == "handoff")
        };
        let gives_a_command =
            |word: &String| ["-c", "-lc", "/c", "-command"].contains(&word.to_lowercase().as_str());

        WRAPPERS.contains(&self.program().as_str())
            || self.words.get(1).is_some_and(names_us)
            || (self.is_a_shell() && self.words.iter().any(gives_a_command))
    }

    fn is_a_shell(&self) -> bool {
        SHELLS.contains(&self.program().as_str())
    }

    /// Whether its input is known to be no terminal. Only Linux tells.
    fn has_piped_input(&self) -> bool {
        let Ok(input) = fs::read_link(format!("/proc/{}/fd/0", self.id)) else {
            return false;
        };
        let input = input.to_string_lossy();
        !input.starts_with("/dev/pts") && !input.starts_with("/dev/tty")
    }

    /// The arguments after the host's own program or script, if it is that host.
    fn arguments_as(&self, host: &str) -> Option<&[String]> {
        let is_the_host = |word: &String| {
            let path = Path::new(word.trim());
            path.file_stem().is_some_and(|name| name == host)
                || (host == "claude" && path.ends_with("claude-code/cli.js"))
        };

        // The host is the program, or the script that the program runs. Node's own flags may come
        // before the script.
        let words = self.words.iter().enumerate();
        let mut program_and_script = words.filter(|(_, word)| !word.starts_with('-')).take(2);
        let (at, _) = program_and_script.find(|(_, word)| is_the_host(word))?;
        Some(&self.words[at + 1..])
    }
}

fn ancestors() -> impl Iterator<Item = Process> {
    let own = Process::of(Pid::from_u32(std::process::id()));
    let line = std::iter::successors(own, |process| Process::of(process.parent?));
    line.skip(1).take(MOST_ANCESTORS)
}

/// The host above us. A script of the user's may stand between, so a shell is taken for the host
/// only if the first other program above it is not known to be that.
fn host_above(host: &str) -> Option<Process> {
    let mut nearest_script = None;

    for process in ancestors().filter(|process| !process.is_a_wrapper()) {
        if process.arguments_as(host).is_some() {
            return Some(process);
        }
        if !process.is_a_shell() {
            return nearest_script.or(Some(process));
        }
        nearest_script = nearest_script.or(Some(process));
    }
    nearest_script
}

/// Identifies where our process ids hold: this machine, and the sandbox or container that we are
/// in, which numbers its processes by itself and sees no others.
fn place() -> String {
    let namespace = fs::read_link("/proc/self/ns/pid").unwrap_or_default();
    let machine = System::host_name().unwrap_or_default();
    Hash::of(format!("{machine} {}", namespace.display())).short()
}

/// The process of the host that has run this hook, in the project at `root`.
pub fn find(host: &str, root: &Path) -> Option<HostProcess> {
    let process = host_above(host)?;
    let is_a_daemon = process.words.iter().any(|word| word == "--managed-daemon");

    Some(HostProcess {
        id: process.id,
        started: process.started,
        booted: System::boot_time().ok()?,
        place: place(),
        daemon_for: is_a_daemon.then(|| root.to_owned()),
    })
}

/// `None` if that cannot be seen from here.
pub fn is_alive(host: &HostProcess) -> Option<bool> {
    if host.place != place() {
        return None;
    }
    let Some(process) = Process::of(Pid::from_u32(host.id)) else {
        return Some(false);
    };

    // The id may have gone to another process, so the start must match too. Setting the clock can
    // shift the time of the start, but not how long after the boot that was.
    let since_boot = process.started.saturating_sub(System::boot_time().ok()?);
    let since_boot_then = host.started.saturating_sub(host.booted);
    let is_close = |one: u64, other: u64| one.abs_diff(other) <= START_TOLERANCE_SECONDS;
    Some(is_close(process.started, host.started) || is_close(since_boot, since_boot_then))
}

/// Whether the host is Codex's daemon, and no Codex runs in the project any more that could be
/// attached to it.
pub fn has_lost_its_terminals(host: &HostProcess) -> bool {
    let Some(root) = &host.daemon_for else {
        return false;
    };
    let Ok(mut system) = System::new() else {
        return false;
    };
    let details = details().with_cwd(UpdateKind::Always);
    system.refresh_processes_specifics(ProcessesToUpdate::All, false, details);

    let may_be_attached = |process: &sysinfo::Process| {
        let described = Process::from(process);
        let Some(arguments) = described.arguments_as("codex") else {
            return false;
        };
        let has = |word: &str| arguments.iter().any(|argument| argument == word);
        let is_here = process.cwd().is_none_or(|cwd| cwd.starts_with(root));
        !has("app-server") && (is_here || has("-C") || has("--cd"))
    };
    host.place == place() && !system.processes().values().any(may_be_attached)
}

/// Whether we were started by this process, directly or not.
pub fn is_above_us(host: &HostProcess) -> bool {
    is_alive(host) == Some(true) && ancestors().any(|process| process.id == host.id)
}

/// Whether the host that has run this hook was started to give one answer and end.
pub fn is_headless(host: &str) -> bool {
    let Some(process) = host_above(host) else {
        return false;
    };
    let Some(arguments) = process.arguments_as(host) else {
        return false;
    };
    let has = |words: &[&str]| {
        let mut names = arguments.iter().filter_map(|word| word.split('=').next());
        names.any(|name| words.contains(&name))
    };

    match host {
        "claude" | "cursor" => has(&["-p", "--print"]),
        "codex" => has(&["exec", "e", "review"]),
        // These hosts also answer once and end when their input is no terminal.
        "gemini" | "pi" => has(&["-p", "--prompt", "--print"]) || process.has_piped_input(),
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_script_of_one_host_is_not_taken_for_another() {
        let process = Process {
            id: 1,
            parent: None,
            started: 0,
            words: vec!["node".to_owned(), "/lib/claude-code/cli.js".to_owned()],
        };

        assert!(process.arguments_as("claude").is_some());
        assert!(process.arguments_as("codex").is_none());
    }
}
