//! Writing handoffs, resuming from them, and looking back at them.

use super::recorder::{DAY, Transcript, check_text_and_json};
use crate::support::{TABLE, VIEW};

/// A handoff with every field.
pub const FULL_HANDOFF: &str = "write --feature billing --actor coder --session-id s1 \
    --task 'Export invoices as CSV' --accomplished 'Wrote the header row' 'Added a test' \
    --in-progress 'Quoting of fields' --next-steps 'Quote the commas' 'Stream large files' \
    --key-files 'src/export.py — the exporter' src/money.py --key-dirs tests \
    --grep 'def export_' --symbols cents --open-questions 'Round per line or per invoice?' \
    --artifacts src/export.py --decisions 'Totals are in cents' \
    --constraints 'No new packages' --failed-approaches 'str.join breaks on commas' \
    --blockers 'No sample from the tax office' --verification 'pytest: 3 passed' \
    --notes 'The importer at the bank rejects a BOM.' --also-progress-log";

#[test]
fn small_edits() {
    check_text_and_json("small_edits", |story| {
        story.start_repository();
        story.run(FULL_HANDOFF);
        let first = story.last_event();
        story.run("remember --pin 'Amounts are never floats' --path src/money.py");

        story.heading("The next day, a step is done and a decision is replaced");
        story.wait(DAY);
        story.run("write --done nothing");
        story.run(format!(
            "write --done commas --next-steps 'Add a footer' --decisions 'Totals are decimals' \
             --replaces {first}-d1"
        ));
        story.run("resume");
        story.run("recall totals");

        story.heading("A slip is taken back");
        story.run("write --update --next-steps Oops");
        story.run("undo");
    });
}

#[test]
fn handoffs() {
    check_text_and_json("handoffs", |story| {
        story.start_repository();

        story.heading("Nothing is recorded yet");
        story.run("resume");
        story.run("status");
        story.run("log");
        story.run("drift");
        story.run("write");

        story.heading("A first handoff");
        story.run(FULL_HANDOFF);
        let first = story.last_event();
        story.cat(VIEW);
        story.cat(TABLE);
        story.run("resume");
        story.run("resume --hints");
        story.run("resume --max-bytes 900");
        story.run("status");

        story.heading("Questions are answered, and decisions end");
        story.run(format!("answer {first}-q1 'Per invoice' --actor maria"));
        story.run(format!("answer {first}-q9 'No such question'"));
        story.run(format!("forget {first}-d1"));
        story.run(format!("forget {first}-d1"));
        story.run("forget nonsense");

        story.heading("The next session carries on");
        story.wait(DAY);
        story.run(
            "write --update --feature billing --session-id s2 --actor coder --blockers \
             --accomplished 'Quoted the commas' --next-steps 'Stream large files' \
             --decisions 'Use the csv module'",
        );
        story.cat(VIEW);
        story.run("resume --full");
        story.run(format!("resume --at {first} --no-check"));

        story.heading("Refusals");
        story.run("write --task Export --status finished");
        story.run("write --update --feature unknown");
        story.run("write --task Export --md-path ../outside.md");
        story.run("write --task Export --md-path README.md");
        story.run(format!("write --task Export --at {first}"));
        story.run("write --next-step");
        story.run("resume --feature biling");

        story.heading("The work is done");
        story.run("write --feature billing --status done --accomplished 'Streamed the rows'");
        story.cat(VIEW);
        story.run("resume");
        story.run("status");
    });
}

#[test]
fn documents() {
    check_text_and_json("documents", |story| {
        story.heading("A handoff from Markdown, outside any repository");
        story.put(
            "note.md",
            "# Handoff: Move sessions to Redis\n\n## Done\n- Added the client\n\n\
             ## Next steps\n1. Migrate old sessions\n\n## Rollback plan\nFlip the flag.\n",
        );
        story.run("write --from note.md");
        let event = story.last_event();
        story.run("write --from note.md --if-new");
        story.run(format!("write --from {VIEW} --if-new"));
        story.run(format!("show {event} --source"));
        story.cat(VIEW);
        story.run("resume");

        story.heading("A handoff from JSON, into files of its own");
        story.pipe(
            "write --from - --new --md-path notes/limits.md --jsonl-path notes/all.jsonl",
            r#"{"task": "Add rate limits", "status": "blocked", "blockers": ["No quota yet"]}"#,
        );
        story.cat("notes");
        story.run("resume");
        story.run("write --task 'Which feature is this?' --update");

        story.heading("A secret is masked");
        story.run("write --task Deploy --notes 'Use postgres://app:hunter2@db.invalid/shop'");
        story.run("resume --feature deploy");

        story.heading("Refusals");
        story.run("write --from missing.md");
        story.pipe("write --from -", "{\"task\": cut");
        story.pipe("write --from -", " \n");
    });
}

#[test]
fn drift() {
    check_text_and_json("drift", |story| {
        story.start_repository();
        story.put(".gitignore", ".claude/\ndocs/\n");
        story.commit("Ignore the views");
        story.prepare(FULL_HANDOFF);

        story.heading("Nothing has changed");
        story.run("drift");

        story.heading("One file moves, and another changes");
        story.git("mv src/money.py src/amounts.py");
        story.edit("src/export.py", "export_csv", "write_csv");
        story.commit("Rename things");
        story.run("drift");
        story.run("resume");

        story.heading("On another branch, a file is gone");
        story.git("switch -q -c cleanup");
        story.remove("src/export.py");
        story.run("drift");
    });
}

#[test]
fn branches_and_worktrees() {
    check_text_and_json("branches", |story| {
        story.start_repository();
        story.prepare("write --task 'Export invoices' --next-steps 'Quote the commas'");

        story.heading("A linked worktree shares the ledger, and has views of its own");
        story.git("worktree add -q -b streaming ../streaming");
        story.cd("../streaming");
        story.run("resume");
        story.run("write --feature export-invoices --update --next-steps 'Stream the rows'");
        story.run("status");

        story.heading("The first branch is told that the work has moved on");
        story.cd("../project");
        story.run("resume");
        story.cat(VIEW);
        story.run("write --feature export-invoices --update --accomplished Quoting");
    });
}

#[test]
fn features() {
    check_text_and_json("features", |story| {
        story.start_repository();
        story.run("feature list");
        story.prepare("write --task 'Old experiment'");
        story.wait(40 * DAY);
        story.prepare("write --task 'Add rate limits' --new --status blocked --blockers Quota");
        story.prepare("write --task 'Fix the login' --new");

        story.heading("Several features are open");
        story.run("feature list");
        story.run("feature list --idle 30d");
        story.run("status");
        story.run("resume");

        story.heading("They are closed, given up and opened again");
        story.run("feature abandon --idle 30d --dry-run");
        story.run("feature abandon --idle 30d --reason 'Nobody wants it'");
        story.run("feature close fix-the-login --reason Shipped");
        story.run("feature list --all");
        story.run("feature reopen fix-the-login --reason 'It broke again'");

        story.heading("A backlog with no workflow");
        story.run("feature new --title 'Dark mode' --description 'For the night shift'");
        story.run("feature new F-2 --title Search");
        story.run("feature edit F-2 --title 'Full-text search'");
        story.run("feature start F-2");
        story.run("feature list");
        story.run("feature close F-2 --no-commit");

        story.heading("Refusals");
        story.run("feature close");
        story.run("feature close unknown");
        story.run("feature reopen fix-the-login");
        story.run("feature new F-2");
        story.run("feature edit F-9 --title Nothing");
        story.run("feature list --idle soon");
    });
}

fn record_two_days(story: &mut Transcript) -> String {
    story.start_repository();
    story.prepare(FULL_HANDOFF);
    let first = story.last_event();

    story.prepare(format!("answer {first}-q1 'Per invoice' --actor maria"));
    story.wait(DAY);
    story.prepare("remember 'Staging rejects TLS 1.3' --kind environment");
    story.prepare(
        "write --update --feature billing --actor reviewer --status blocked \
         --next-steps 'Stream large files' 'Ask the \"tax\" office, twice'",
    );
    first
}

#[test]
fn history() {
    check_text_and_json("history", |story| {
        let first = record_two_days(story);

        story.heading("The log");
        story.run("log");
        story.run("log -n 1");
        story.run("log --type question");
        story.run("log --role reviewer --branch main");
        story.run("log --path src/ --until 2025-03-04");
        story.run("log --grep 'tls staging' --since 2h");
        story.run("log --feature billing --actor maria");
        story.run("log --commit 0000000");
        story.run("log --format csv");
        story.run("log --since whenever");
        story.run("log --type handof");

        story.heading("One event, and what changed between two");
        story.run(format!("show {first}"));
        story.run(format!("show {first} --source"));
        story.run("show ffffffff");
        story.run("show xy");
        story.run("diff");
        story.run(format!("diff {first}"));
        story.run("diff 2025-03-01 2025-03-04");

        story.heading("Where a file came from");
        story.run("why src/export.py");
        story.run("why README.md");

        story.heading("The whole state");
        story.run("replay");
        story.run("replay --out ../replayed");
        story.run("replay --out src");
        story.run("report --out ../report.html --since 12h");
    });
}
