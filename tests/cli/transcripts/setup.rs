//! Wiring the ledger into hosts and taking it out again, and what the binary says of itself.

use super::recorder::{check, check_text_and_json};

#[test]
fn claude() {
    const SETTINGS: &str = ".claude/settings.json";

    check_text_and_json("setup-claude", |story| {
        story.start_repository();
        story.run("doctor");
        story.run("setup");

        story.heading("Setup keeps the settings that are there");
        story.put(SETTINGS, "{\n  \"model\": \"opus\"\n}\n");
        story.run("setup --dry-run");
        story.run("setup claude");
        story.run("setup claude");
        story.list_files();
        story.run("doctor");

        story.heading("Doctor finds what is wrong");
        story.remove(".mcp.json");
        story.edit(
            SETTINGS,
            "\"model\"",
            "\"disableAllHooks\": true, \"model\"",
        );
        story.run("doctor");
        story.put(".mcp.json", "{ broken");
        story.run("setup claude");
        story.remove(".mcp.json");

        story.heading("It is taken out again");
        story.run("setup claude --remove");
        story.cat(SETTINGS);
        story.run("setup emacs");
    });
}

#[test]
fn other_hosts() {
    check("setup-hosts", |story| {
        story.start_repository();

        story.run("setup codex gemini opencode pi cursor --dry-run");
        story.run("setup codex gemini opencode pi cursor");
        story.run("doctor");
        story.run("uninstall");
        story.list_files();
    });
}

#[test]
fn purge() {
    check_text_and_json("uninstall", |story| {
        story.start_repository();
        story.prepare("setup cursor");
        story.prepare("write --task 'Export invoices' --also-progress-log");

        story.run("uninstall --purge --dry-run");
        story.run("uninstall --purge");
        story.run("uninstall --purge --yes");
        story.list_files();
        story.run("uninstall");
        story.run("resume");
    });
}

#[test]
fn manuals() {
    check("manuals", |story| {
        story.run("--version");
        story.run("instructions");
        story.run("instructions --role orchestrator");
        story.run("instructions --role 'code reviewer' --json");
        story.run("man");
        story.run("man --out-dir pages");
        story.list_files();
        story.cat("pages/handoff-role-show.1");
        story.run_abridged("completions fish", 30);

        story.heading("Mistakes on the command line");
        story.run("resum");
        story.run("journal show billing");
        story.run("feature");
        story.run("completions cmd");
        story.run("-C missing resume");
    });
}
