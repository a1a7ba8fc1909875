//! `handoff doctor`

use handoff_ledger::{ErrorKind, Finding};
use serde_json::json;

use crate::cli::app::{App, counted};
use crate::cli::failure::{Failure, Outcome};
use crate::host::Host;
use crate::setup;

pub fn run(app: &mut App) -> Outcome {
    let root = app.ledger.root();

    // The hooks' faults are read first: the first release kept their log in the cache, which the
    // ledger's own diagnosis may drop if it finds damage.
    let outside_the_ledger = setup::doctor::findings(root);
    let mut findings = app.ledger.diagnose();
    findings.extend(outside_the_ledger);

    let hosts: Vec<_> = setup::wired_hosts(root)
        .into_iter()
        .map(Host::name)
        .collect();

    let result = json!({"ok": findings.is_empty(), "hosts": hosts, "problems": findings});
    app.result(&result, |app| {
        print_findings(&findings, app)?;
        app.line(format!(
            "{}; {}",
            verdict(&findings),
            wiring_summary(&hosts)
        ))
    })?;

    if !findings.is_empty() {
        return Err(Failure::Check(ErrorKind::Refused));
    }
    Ok(())
}

pub fn print_findings(findings: &[Finding], app: &mut App) -> Outcome {
    for finding in findings {
        app.line(format!("{}\n  fix: {}", finding.message, finding.fix))?;
    }
    Ok(())
}

fn verdict(findings: &[Finding]) -> String {
    match findings.len() {
        0 => "ok".to_owned(),
        count => counted(count, "problem"),
    }
}

fn wiring_summary(hosts: &[&str]) -> String {
    if hosts.is_empty() {
        return "no host is set up; `handoff setup` does that".to_owned();
    }
    format!("set up for {}", hosts.join(", "))
}
