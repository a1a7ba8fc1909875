//! A note that lives on beside the ledger.

use std::time::{Duration, SystemTime};

use serde_json::json;

use super::imported;
use crate::hooks::{context, hook};
use crate::support::{Project, VIEW, assert_contains, assert_fields};

const NOTE: &str = "# Handoff: Search\n## Next steps\n1. Build index\n2. Write docs\n";

/// Documents are dated in whole seconds, so this waits for the next.
fn edit_and_import(project: &Project, text: &str) {
    let since_1970 = SystemTime::UNIX_EPOCH.elapsed().unwrap();
    std::thread::sleep(Duration::from_millis(
        1020 - u64::from(since_1970.subsec_millis()),
    ));

    project.put("HANDOFF.md", text);
    assert_eq!(
        project.json("resume")["changed_notes"],
        json!(["HANDOFF.md"])
    );
    project.ok("import HANDOFF.md");
    assert_eq!(project.json("resume")["changed_notes"], json!([]));
}

#[test]
fn an_edit_is_merged_with_the_work_since() {
    let project = imported("HANDOFF.md", NOTE);
    project.ok(
        "write --add --done 1 --next-steps Retry --open-questions 'Which CDN?' --blockers 'No key'",
    );

    edit_and_import(&project, &format!("{NOTE}3. Add dark mode\n"));
    let expected = json!({
        "next_steps": ["Write docs", "Retry", "Add dark mode"],
        "accomplished": ["Build index"],
        "open_questions": ["Which CDN?"],
        "blockers": ["No key"],
    });
    assert_fields(&project.json("resume"), expected);
    project
        .ok("resume")
        .prints("No key")
        .omits("1. Build index");

    edit_and_import(&project, &NOTE.replace("Write docs", "Add dark mode"));
    assert_eq!(
        project.json("resume")["next_steps"],
        json!(["Retry", "Add dark mode"])
    );
}

#[test]
fn an_edit_that_adds_no_step_does_not_reopen_finished_work() {
    let project = imported("HANDOFF.md", NOTE);
    project.ok("write --add --done 1 2 --status done");
    std::thread::sleep(Duration::from_millis(1100));

    project
        .put("HANDOFF.md", format!("{NOTE}## Aside\nA trie.\n"))
        .ok("import HANDOFF.md");
    let handoff = project.json("resume --feature search");
    assert_fields(&handoff, json!({"status": "done", "next_steps": []}));
    assert_eq!(handoff["sections"][0]["text"], "A trie.");
}

#[test]
fn a_return_to_an_earlier_text_is_an_edit() {
    let project = imported("HANDOFF.md", NOTE);
    project.commit("Note");
    edit_and_import(&project, &NOTE.replace("Build index", "Delete everything"));

    edit_and_import(&project, NOTE);
    assert_eq!(project.json("resume")["next_steps"][0], "Build index");
    project.ok("import HANDOFF.md").prints("nothing new");
}

#[test]
fn an_edit_does_not_bring_back_a_missing_file() {
    let note = format!("{NOTE}## Key files\n- src/q.py\n");
    let project = Project::with_git();
    project
        .put("src/q.py", "q\n")
        .put("HANDOFF.md", &note)
        .commit("Both");
    project.remove("src/q.py");
    project.commit("Gone");
    project.ok("import");

    edit_and_import(&project, &note.replace("docs", "the docs"));
    project.ok("resume").prints("src/q.py: missing");
}

#[test]
fn a_warning_at_the_end_of_a_long_note_outlasts_the_first_write() {
    let filler =
        "- The refund queue was looked at again, and behaves as it did the day before that\n"
            .repeat(150);
    let project = imported(
        "HANDOFF.md",
        &format!("{NOTE}## Notes\n{filler}- NEVER run `make reset` here\n"),
    );

    project.ok("write --add --accomplished Read");
    project.ok("resume").prints("NEVER run `make reset`");
}

#[test]
fn a_first_session_is_told_of_a_note_that_waits() {
    let project = Project::with_git();
    project
        .put(".handoff/config.toml", "")
        .put("HANDOFF.md", NOTE);

    let told = context(hook(&project, "SessionStart", json!({})));
    assert_contains(&told, "there is a note in HANDOFF.md");
}

#[test]
fn a_view_that_we_have_put_in_a_notes_place_is_no_edit() {
    let project = imported("HANDOFF.md", NOTE);
    project.ok("write --add --done 1");
    project.put("HANDOFF.md", project.read(VIEW));

    assert_eq!(project.json("resume")["changed_notes"], json!([]));
}

#[test]
fn a_note_that_is_all_ticked_does_not_close_a_feature_with_later_steps() {
    let note = "# Handoff: Search\n## Next steps\n- [ ] Build index\n";
    let project = imported("HANDOFF.md", note);
    project.ok("write --add --next-steps Bench");

    edit_and_import(&project, &note.replace("[ ]", "[x]"));
    assert_fields(
        &project.json("resume"),
        json!({"status": "in_progress", "next_steps": ["Bench"]}),
    );
}

#[test]
fn a_reworded_task_stays_with_its_feature_and_other_work_does_not() {
    let project = imported("HANDOFF.md", NOTE);
    project.ok("write --add --done 1");

    edit_and_import(&project, &NOTE.replace("Search", "Fast search"));
    assert_fields(
        &project.json("resume"),
        json!({"feature": "search", "next_steps": ["Write docs"]}),
    );

    edit_and_import(&project, "# Handoff: Billing\n## Next steps\n1. Add tax\n");
    assert_eq!(
        project.json("resume --feature billing")["next_steps"],
        json!(["Add tax"])
    );
}
