//! An orchestrator takes a feature through seven agents, and hands each only what it needs.
//!
//! Run it with `cargo run --example pipeline`. It works in a temporary folder.

use std::error::Error;
use std::path::Path;
use std::{fs, io};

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

struct Agent {
    name: &'static str,
    /// The file that it produces.
    output: &'static str,
    /// What it tells the agents after it, as JSON.
    metadata: &'static str,
}

const AGENTS: [Agent; 7] = [
    Agent {
        name: "ArchitectureAnalyzer",
        output: "out/contexts.json",
        metadata: r#"{"boundedContext": "billing", "module": "invoicer"}"#,
    },
    Agent {
        name: "StoryMapper",
        output: "out/stories.json",
        metadata: r#"{"verticalSlice": "export-a-month"}"#,
    },
    Agent {
        name: "PrioritizationEngine",
        output: "out/priorities.json",
        metadata: r#"{"releaseSlice": "v1"}"#,
    },
    Agent {
        name: "ContractManager",
        output: "out/export-api.yml",
        metadata: "{}",
    },
    Agent {
        name: "ADRManager",
        output: "out/adr-1.md",
        metadata: "{}",
    },
    Agent {
        name: "TaskManager",
        output: "out/subtask-1.json",
        metadata: r#"{"subtasks": 1}"#,
    },
    Agent {
        name: "CoderAgent",
        output: "out/csv.rs",
        metadata: "{}",
    },
];

fn main() -> Result<(), Box<dyn Error>> {
    let project = tempfile::tempdir()?;
    let root = project.path();
    fs::create_dir(root.join("guides"))?;
    fs::create_dir(root.join("out"))?;
    for guide in GUIDES {
        write_stand_in(root, guide)?;
    }

    let ledger = Ledger::open(root)?;
    ledger.create_index(FEATURE, &IndexFiles::new().context(GUIDES))?;
    let request = "Export invoices as CSV";
    let journal = ledger.create_journal(FEATURE, request, &JournalUpdate::default())?;

    for agent in &AGENTS {
        delegate(&ledger, root, agent)?;
        ledger.complete_journal_stage(&journal.id, agent.name, &[agent.output.to_owned()])?;
    }

    wrap_up(&ledger, &journal.id)
}

/// Gives an agent its part of the index, and records what it produced.
fn delegate(ledger: &Ledger, root: &Path, agent: &Agent) -> Result<(), Box<dyn Error>> {
    let Agent {
        name,
        output,
        metadata,
    } = *agent;

    let context = ledger.context_for(FEATURE, name)?;
    let prompt = ledger.delegation_prompt(&context, Some("Do your part."))?;
    let saved = ledger.explain_context(FEATURE, name)?.saved_percent;
    println!("=== {name}, spared {saved}% of the tokens\n{prompt}");

    // A real orchestrator would run the agent on that prompt here.
    write_stand_in(root, output)?;

    ledger.add_output(FEATURE, name, output, &metadata.parse()?)?;
    let done = NewRoleContext::new()
        .status(RoleStatus::Completed)
        .completed_steps([format!("Wrote {output}")]);
    ledger.write_role_context(&Role::new(name).feature(FEATURE), &done)?;
    Ok(())
}

/// Completes the journal, and keeps what was learnt for later features.
fn wrap_up(ledger: &Ledger, journal: &str) -> Result<(), Box<dyn Error>> {
    let rationale = Some("The importer rejects it");
    ledger.add_decision(journal, "Write no byte order mark", rationale)?;
    let lesson = NewMemory::new("The bank's importer rejects a byte order mark");
    ledger.remember(&lesson)?;

    let mut finished = JournalUpdate::default();
    finished.status = Some(JournalStatus::Completed);
    ledger.update_journal(journal, &finished)?;
    let summary = ledger.journal(journal)?.summary();
    println!("{}", handoff_ledger::to_pretty_json(&summary));

    let hits = ledger.recall(&Recall::new("importing"))?;
    let best = hits.first().ok_or("nothing was recalled")?;
    println!("Recalled later: {}", best.text);
    Ok(())
}

fn write_stand_in(root: &Path, path: &str) -> io::Result<()> {
    fs::write(
        root.join(path),
        format!("This stands in for {path}.\n").repeat(40),
    )
}
