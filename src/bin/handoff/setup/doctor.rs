//! Checks what lies outside the ledger: the PATH, each host's wiring, and the hooks' faults.

use std::path::{Path, PathBuf};

use handoff_ledger::Finding;

use super::detect::on_path;
use super::plan::{Plan, is_wired};
use super::wiring;
use crate::fault_log;
use crate::host::Host;

const SHOWN_FAULTS: usize = 5;

pub fn path_finding() -> Option<Finding> {
    let folder = std::env::current_exe()
        .ok()
        .and_then(|program| Some(program.parent()?.display().to_string()))
        .unwrap_or_default();
    on_path("handoff").is_none().then(|| {
        Finding::new(
            "`handoff` is not on the PATH, so hosts cannot run it",
            format!("add {folder} to the PATH"),
        )
    })
}

/// Codex keeps an entry for each hook that the user has approved.
fn codex_has_approved(root: &Path) -> bool {
    let home = std::env::var_os("CODEX_HOME")
        .map(PathBuf::from)
        .or_else(|| Some(std::env::home_dir()?.join(".codex")));
    let config = home
        .and_then(|home| std::fs::read_to_string(home.join("config.toml")).ok())
        .unwrap_or_default();
    let hooks = std::fs::read_to_string(root.join(".codex/hooks.json")).unwrap_or_default();
    config
        .matches(&*root.join(".codex/hooks.json").to_string_lossy())
        .count()
        >= hooks.matches("handoff hook ").count()
}

pub fn findings(root: &Path) -> Vec<Finding> {
    let wired: Vec<_> = Host::ALL
        .into_iter()
        .filter(|host| is_wired(root, *host))
        .collect();
    let mut findings: Vec<_> = path_finding()
        .filter(|_| !wired.is_empty())
        .into_iter()
        .collect();
    for host in Host::ALL {
        let (plan, setup) = (
            Plan::of(root, wiring::of_host(root, host).into_iter(), true),
            format!("run `handoff setup {}`", host.name()),
        );
        findings.extend(
            plan.refused
                .iter()
                .map(|why| Finding::new(why, format!("correct that file, then {setup}"))),
        );
        let lacking = plan.edits.iter().filter(|_| wired.contains(&host));
        findings.extend(
            lacking.map(|edit| {
                Finding::new(format!("{} lacks some of our wiring", edit.path), &setup)
            }),
        );
    }
    if wired.contains(&Host::Codex) && !codex_has_approved(root) {
        findings.push(Finding::new(
            "Codex has not approved these hooks, so it skips them",
            "open /hooks in Codex, and approve each",
        ));
    }
    for settings in [".claude/settings.json", ".claude/settings.local.json"] {
        let text: String = std::fs::read_to_string(root.join(settings))
            .unwrap_or_default()
            .split_whitespace()
            .collect();
        if wired.contains(&Host::Claude) && text.contains(r#""disableAllHooks":true"#) {
            findings.push(Finding::new(
                format!("{settings} turns all hooks off"),
                "remove disableAllHooks from it",
            ));
        }
    }
    let log = std::fs::read_to_string(fault_log::path(root)).unwrap_or_default();
    let fix = format!("see to it, then delete {}", fault_log::path(root).display());
    findings.extend(
        log.lines()
            .rev()
            .take(SHOWN_FAULTS)
            .map(|line| Finding::new(format!("a hook met a fault at {line}"), &fix)),
    );
    findings
}
