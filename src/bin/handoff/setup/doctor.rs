//! Checks what lies outside the ledger: the PATH, each host's wiring, and the hooks' faults.

use std::path::{Path, PathBuf};
use std::{env, fs};

use handoff_ledger::Finding;

use super::detect::is_on_path;
use super::part::Goal;
use super::plan::{Plan, wired_hosts};
use crate::fault_log;
use crate::host::Host;

const SHOWN_FAULTS: usize = 5;

pub fn findings(root: &Path) -> Vec<Finding> {
    let wired = wired_hosts(root);
    let mut findings = Vec::new();

    if !wired.is_empty() {
        findings.extend(path_finding());
    }
    for host in Host::ALL {
        check_wiring(root, host, &wired, &mut findings);
    }
    if wired.contains(&Host::Codex) {
        check_codex_approval(root, &mut findings);
    }
    if wired.contains(&Host::Claude) {
        check_claude_runs_hooks(root, &mut findings);
    }
    check_fault_log(root, &mut findings);

    findings
}

pub fn path_finding() -> Option<Finding> {
    if is_on_path("handoff") {
        return None;
    }

    let program = env::current_exe().unwrap_or_default();
    let folder = program.parent().unwrap_or(&program);
    Some(Finding::new(
        "`handoff` is not on the PATH, so hosts cannot run it",
        format!("add {} to the PATH", folder.display()),
    ))
}

fn check_wiring(root: &Path, host: Host, wired: &[Host], findings: &mut Vec<Finding>) {
    let plan = Plan::for_host(root, host, Goal::Install);
    let run_setup = format!("run `handoff setup {}`", host.name());

    for refusal in &plan.refused {
        let fix = format!("correct that file, then {run_setup}");
        findings.push(Finding::new(refusal, fix));
    }

    if wired.contains(&host) {
        for edit in &plan.edits {
            let message = format!("{} lacks some of our wiring", edit.path);
            findings.push(Finding::new(message, &run_setup));
        }
    }
}

/// Codex names the hooks' file in its own config once for each hook that the user has approved.
fn check_codex_approval(root: &Path, findings: &mut Vec<Finding>) {
    let hooks_path = root.join(".codex/hooks.json");
    let hooks = fs::read_to_string(&hooks_path).unwrap_or_default();
    let config = match codex_home() {
        Some(home) => fs::read_to_string(home.join("config.toml")).unwrap_or_default(),
        None => String::new(),
    };

    let ours = hooks.matches("handoff hook ").count();
    let approved = config.matches(&*hooks_path.to_string_lossy()).count();
    if approved < ours {
        findings.push(Finding::new(
            "Codex has not approved these hooks, so it skips them",
            "open /hooks in Codex, and approve each",
        ));
    }
}

fn codex_home() -> Option<PathBuf> {
    match env::var_os("CODEX_HOME") {
        Some(home) => Some(home.into()),
        None => Some(env::home_dir()?.join(".codex")),
    }
}

fn check_claude_runs_hooks(root: &Path, findings: &mut Vec<Finding>) {
    for settings in [".claude/settings.json", ".claude/settings.local.json"] {
        let text = fs::read_to_string(root.join(settings)).unwrap_or_default();
        let without_spaces: String = text.split_whitespace().collect();

        if without_spaces.contains(r#""disableAllHooks":true"#) {
            findings.push(Finding::new(
                format!("{settings} turns all hooks off"),
                "remove disableAllHooks from it",
            ));
        }
    }
}

fn check_fault_log(root: &Path, findings: &mut Vec<Finding>) {
    let path = fault_log::path(root);
    let log = fs::read_to_string(&path).unwrap_or_default();

    let fix = format!("see to it, then delete {}", path.display());
    for line in log.lines().rev().take(SHOWN_FAULTS) {
        findings.push(Finding::new(format!("a hook met a fault at {line}"), &fix));
    }
}
