//! Views, and what happens when people and other tools change them.

use super::recorder::{check, check_text_and_json};
use crate::support::{JSONL, TABLE, VIEW};

#[test]
fn progress() {
    check_text_and_json("progress", |story| {
        story.run("progress list");
        story.run("progress summary");

        story.heading("Rows are added");
        story.run("progress append --plan-id webhooks --step Design --status started");
        story.run(
            "progress append --plan-id webhooks --step Design --status done --agent architect \
             --message 'Queue | retry'",
        );
        story.run(
            "progress append --plan-id search --step 'Load test' --status failed \
             --timestamp 2025-02-01T12:00:00Z",
        );
        story.cat(TABLE);

        story.heading("Another tool adds a row");
        story.append(
            TABLE,
            "| 2025-03-03T09:05:00Z | search | Index | skipped | script | Not needed |\n",
        );
        story.run("progress append --plan-id search --step 'Load test' --status done");
        story.cat(TABLE);
        story.run("progress list");
        story.run("progress list --plan-id webhooks");
        story.run("progress summary");

        story.heading("Refusals");
        story.run("progress append --plan-id search --step Ship --status finished");
        story.run("progress append --plan-id search --step Ship --status done --timestamp teatime");
        story.run("progress append --step Ship --status done");
    });
}

#[test]
fn edited_views() {
    check_text_and_json("edited-views", |story| {
        story.start_repository();
        story.put(".handoff/config.toml", "[views]\nkeep_jsonl = true\n");
        story.prepare("write --task 'Export invoices' --next-steps 'Quote the commas'");
        story.cat(JSONL);

        story.heading("A person edits the handoff");
        story.edit(VIEW, "Quote the commas", "Quote commas and line ends");
        story.run("render --check");
        story.run("resume");
        story.cat(VIEW);

        story.heading("Another tool adds a good line and a bad one");
        story.append(
            JSONL,
            "{\"task\": \"Tune the cache\", \"timestamp\": \"2025-03-01T10:00:00Z\"}\n{\"task\"\n",
        );
        story.run("write --feature export-invoices --update --accomplished Quoting");
        story.cat(JSONL);

        story.heading("A merge leaves conflict markers");
        story.append(VIEW, "<<<<<<< ours\nOne\n=======\nTwo\n>>>>>>> theirs\n");
        story.run("write --feature export-invoices --update --next-steps Release");
        story.cat(".handoff/displaced");

        story.heading("Deleted views come back");
        story.run("render --check");
        story.remove(VIEW);
        story.remove(JSONL);
        story.run("render --check");
        story.run("render");
        story.run("render");
        story.cat(VIEW);
        story.run("log");
    });
}

#[test]
fn configuration() {
    check("configuration", |story| {
        story.heading("A config with a language, another path and a misspelt key");
        story.put(
            ".handoff/config.toml",
            "language = \"ru\"\n\n[views]\nplan_progress = \"HANDOFF.md\"\nkeep_json = true\n",
        );
        story.run(
            "write --task 'Export invoices' \
             --notes 'These notes are in English, although the project asks for Russian prose.'",
        );
        story.cat("HANDOFF.md");
        story.run("resume");
        story.run("doctor");

        story.heading("A template of the project's own, and a broken one");
        story.put(".handoff/config.toml", "");
        story.put(
            ".handoff/templates/brief.md.tera",
            "Carry on with: {{ task | md_line }}\n",
        );
        story.run("resume");
        story.put(".handoff/templates/brief.md.tera", "{{ task | \n");
        story.run("resume");
        story.run("doctor");

        story.heading("A malformed config");
        story.put(".handoff/config.toml", "[views\n");
        story.run("resume");
    });
}
