//! What each MCP tool answers.

use serde_json::json;

use super::recorder::check;
use super::workflow::start_feature;

#[test]
fn handoffs() {
    check("mcp-handoffs", |story| {
        story.start_repository();
        story.mcp_greeting();
        story.tool("resume", json!({}));
        story.tool("history", json!({}));

        story.heading("A handoff with every field");
        let handoff = json!({
            "task": "Export invoices", "feature": "billing", "status": "blocked",
            "session_id": "s1", "actor": "coder", "notes": "The bank rejects a BOM.",
            "accomplished": ["Header row"], "in_progress": ["Quoting"], "next_steps": ["Stream"],
            "key_files": ["src/export.py — the exporter"], "key_dirs": ["tests"],
            "grep": ["def export_"], "symbols": ["cents"], "open_questions": ["Round per line?"],
            "artifacts": ["src/export.py"], "decisions": ["Use cents"],
            "constraints": ["No new packages"], "failed_approaches": ["str.join"],
            "blockers": ["No sample"], "verification": ["pytest"], "also_progress_log": true,
        });
        story.tool("write", handoff);
        let event = story.last_event();
        story.tool("resume", json!({}));
        story.tool("resume", json!({"max_bytes": 700, "no_check": true}));
        story.tool("answer", json!({"id": format!("{event}-q1"), "text": "No"}));
        story.tool(
            "answer",
            json!({"id": format!("{event}-d1"), "forget": true}),
        );
        story.tool(
            "write",
            json!({"update": true, "blockers": [], "key_files": ["gone.py"]}),
        );
        story.tool("resume", json!({"feature": "billing", "json": true}));
        story.tool("resume", json!({"at": event, "full": true}));
        story.tool("write", json!({"task": "Fix the login", "new": true}));

        story.heading("Memory and history");
        let fact = json!({"text": "Staging rejects TLS 1.3", "kind": "gotcha", "tags": ["net"]});
        story.tool("remember", fact);
        story.tool("recall", json!({"query": "staging", "limit": 1}));
        story.tool("history", json!({"limit": 3}));
        story.tool(
            "history",
            json!({"feature": "billing", "type": "handoff", "since": "2h"}),
        );
        story.tool(
            "history",
            json!({"role": "coder", "grep": "bank", "path": "src"}),
        );
        story.tool("history", json!({"hash": event}));
    });
}

#[test]
fn mistaken_arguments() {
    check("mcp-arguments", |story| {
        story.tool("handoff", json!({}));
        story.tool("write", json!({}));
        story.tool("write", json!({"task": "Export", "nextSteps": ["Lost"]}));
        story.tool("write", json!({"task": "Export", "status": "finished"}));
        story.tool("write", json!({"task": ["Export"]}));
        story.tool("write", json!({"task": "Export", "next_steps": [1, {}]}));
        story.tool("write", json!({"task": "Export", "update": "perhaps"}));
        story.tool("answer", json!({}));
        story.tool("answer", json!({"id": "5f0c2a91-q1"}));
        story.tool("index", json!({"feature": "billing"}));
        story.tool("index", json!({"action": "delete", "feature": "billing"}));
        story.tool("role", json!({"action": "write", "role": "analyst"}));
        story.tool("stage", json!({"action": "start"}));
        story.tool("dispatch", json!({"action": "claim"}));
        story.tool("dispatch", json!({"action": "new", "manifest": 3}));
        story.tool("remember", json!({"text": "A fact", "kind": "rumour"}));
        story.tool("recall", json!({"query": "x", "limit": -1}));
        story.tool("history", json!({"since": "whenever"}));

        story.heading("Near misses, as models make them");
        story.tool(
            "write",
            json!({"task": "Export", "next_steps": "One", "notes": null}),
        );
        story.tool(
            "write",
            json!({"update": "true", "next_steps": "[\"A\", \"B\"]"}),
        );
        story.tool("resume", json!({"max_bytes": "2000"}));
        story.tool("resume", json!({"feature": "", "at": null}));
    });
}

#[test]
fn indexes_and_roles() {
    check("mcp-agents", |story| {
        story.start_repository();

        story.heading("index");
        for mut arguments in [
            json!({"action": "create", "context_files": ["README.md"]}),
            json!({"action": "add_files", "reference_files": ["src/export.py", "src/money.py"]}),
            json!({
                "action": "add_output", "agent": "ArchitectureAnalyzer", "path": "out/arch.json",
                "metadata": {"module": "invoicer"},
            }),
            json!({"action": "remove", "path": "src/money.py"}),
            json!({"action": "get_context", "agent": "StoryMapper"}),
            json!({"action": "show"}),
            json!({"action": "create"}),
        ] {
            arguments["feature"] = json!("billing");
            story.tool("index", arguments);
        }

        story.heading("role");
        for arguments in [
            json!({"action": "show", "role": "analyst", "feature": "billing"}),
            json!({
                "action": "write", "role": "analyst", "scope": "tax", "feature": "billing",
                "task_dir": "work/billing", "status": "clarification_needed",
                "completed_steps": ["Read the code"], "findings": ["Totals are in cents"],
                "assumptions": ["One currency"], "questions": ["Round per line?"],
            }),
            json!({"action": "show", "role": "analyst", "scope": "tax", "feature": "billing"}),
            json!({"action": "list"}),
        ] {
            story.tool("role", arguments);
        }
    });
}

#[test]
fn stages() {
    check("mcp-stages", |story| {
        story.start_repository();
        start_feature(story);
        let on = |action: &str, stage: &str| json!({"action": action, "stage": stage});

        story.tool("stage", json!({"action": "list"}));
        story.tool("stage", on("prompt", "build"));
        story.tool(
            "stage",
            json!({"action": "start", "stage": "build", "role": "qa"}),
        );
        story.tool("stage", on("start", "build"));
        let block = json!({
            "action": "block", "stage": "build", "needs": ["work/a.csv"], "reason": "No sample",
        });
        story.tool("stage", block);
        story.tool(
            "stage",
            json!({"action": "cancel", "stage": "build", "reason": "Later"}),
        );

        story.put("work/a.csv", "id,total\n");
        for verdict in ["rejected", "approved"] {
            story.heading(&format!("The work is {verdict}"));
            story.tool("stage", on("start", "build"));
            story.put("work/F-1/build.md", "Built.\n");
            story.tool("stage", on("finish", "build"));
            story.tool("stage", on("start", "review_gate"));
            story.put(
                "work/F-1/review.json",
                &json!({"verdict": verdict}).to_string(),
            );
            story.tool("stage", on("finish", "review_gate"));
        }

        story.heading("Closing makes no commit");
        story.tool("stage", on("start", "close"));
        story.put("work/F-1/close.md", "Delivered.\n");
        story.tool("stage", on("finish", "close"));
        story.git("log --format=%s");
    });
}

#[test]
fn dispatches() {
    check("mcp-dispatches", |story| {
        story.start_repository();
        let new = json!({
            "action": "new",
            "feature": "billing",
            "manifest": {
                "agent": "coder", "task": "Fix the totals", "success_criteria": ["pytest passes"],
                "files": {"must_read": ["src/money.py"], "must_not_touch": ["migrations/"]},
            },
        });

        story.tool("dispatch", new.clone());
        let id = story.last_dispatch();
        story.tool("dispatch", json!({"action": "claim", "id": id}));
        story.tool(
            "dispatch",
            json!({"action": "amend", "id": id, "files": ["README.md"]}),
        );

        story.heading("A return is refused, and then accepted");
        let hand_back = json!({
            "action": "return", "id": id, "files": ["src/money.py"], "verification": "4 passed",
        });
        story.edit("src/money.py", "100", "100.0");
        story.put("migrations/002.sql", "drop table invoices;\n");
        story.tool("dispatch", hand_back.clone());
        story.remove("migrations/002.sql");
        story.tool("dispatch", hand_back);
        let verify = json!({"action": "verify", "id": id, "verdict": "pass", "verification": "Ok"});
        story.tool("dispatch", verify);
        story.tool("dispatch", json!({"action": "show", "id": id}));

        story.heading("Another is cancelled");
        story.tool("dispatch", new);
        let id = story.last_dispatch();
        story.tool("dispatch", json!({"action": "cancel", "id": id}));
        story.tool("dispatch", json!({"action": "list", "feature": "billing"}));
    });
}
