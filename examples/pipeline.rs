//! An orchestrator takes a feature through seven agents, and hands each only what it needs.
//!
//! Run it with `cargo run --example pipeline`. It works in a temporary folder.

use std::error::Error;
use std::fs;

use handoff_ledger::{
    IndexFiles, JournalStatus, JournalUpdate, Ledger, NewMemory, NewRoleContext, Recall, Role,
    RoleStatus,
};

const FEATURE: &str = "billing";
const GUIDES: [&str; 6] = [
    "guides/architecture.md",
    "guides/story-mapping.md",
    "guides/scoring.md",
    "guides/api.md",
    "guides/adr.md",
    "guides/standards.md",
];
/// Each agent, the file that it produces, and what it tells the next.
const AGENTS: [(&str, &str, &str); 7] = [
    (
        "ArchitectureAnalyzer",
        "out/contexts.json",
        r#"{"boundedContext": "billing", "module": "invoicer"}"#,
    ),
    (
        "StoryMapper",
        "out/stories.json",
        r#"{"verticalSlice": "export-a-month"}"#,
    ),
    (
        "PrioritizationEngine",
        "out/priorities.json",
        r#"{"releaseSlice": "v1"}"#,
    ),
    ("ContractManager", "out/export-api.yml", "{}"),
    ("ADRManager", "out/adr-1.md", "{}"),
    ("TaskManager", "out/subtask-1.json", r#"{"subtasks": 1}"#),
    ("CoderAgent", "out/csv.rs", "{}"),
];

fn main() -> Result<(), Box<dyn Error>> {
    let project = tempfile::tempdir()?;
    let save = |path: &str| {
        fs::write(
            project.path().join(path),
            format!("This stands in for {path}.\n").repeat(40),
        )
    };
    ["guides", "out"]
        .iter()
        .try_for_each(|folder| fs::create_dir(project.path().join(folder)))?;
    GUIDES.into_iter().try_for_each(save)?;

    let ledger = Ledger::open(project.path())?;
    ledger.create_index(FEATURE, &IndexFiles::new().context(GUIDES))?;
    let journal = ledger
        .create_journal(FEATURE, "Export invoices as CSV", &JournalUpdate::default())?
        .id;

    for (agent, output, metadata) in AGENTS {
        let context = ledger.context_for(FEATURE, agent)?;
        let saved = ledger.explain_context(FEATURE, agent)?.saved_percent;
        println!(
            "=== {agent}, spared {saved}% of the tokens\n{}",
            ledger.delegation_prompt(&context, Some("Do your part."))?
        );

        // A real orchestrator would run the agent on that prompt here.
        save(output)?;

        ledger.add_output(FEATURE, agent, output, &metadata.parse()?)?;
        let done = NewRoleContext::new()
            .status(RoleStatus::Completed)
            .completed_steps([format!("Wrote {output}")]);
        ledger.write_role_context(&Role::new(agent).feature(FEATURE), &done)?;
        ledger.complete_journal_stage(&journal, agent, &[output.to_owned()])?;
    }

    ledger.add_decision(
        &journal,
        "Write no byte order mark",
        Some("The importer rejects it"),
    )?;
    ledger.remember(&NewMemory::new(
        "The bank's importer rejects a byte order mark",
    ))?;
    let mut finished = JournalUpdate::default();
    finished.status = Some(JournalStatus::Completed);
    ledger.update_journal(&journal, &finished)?;

    println!(
        "{}",
        handoff_ledger::to_pretty_json(&ledger.journal(&journal)?.summary())
    );
    println!(
        "Recalled later: {}",
        ledger
            .recall(&Recall::new("importing"))?
            .first()
            .ok_or("nothing was recalled")?
            .text
    );
    Ok(())
}
