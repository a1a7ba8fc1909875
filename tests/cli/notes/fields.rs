//! A field is filled only on good evidence.

use serde_json::json;

use super::read;
use crate::support::assert_fields;

#[test]
fn an_items_own_mark_outranks_its_heading_at_any_depth() {
    let handoff = read(
        "# Bank import\n## Tasks\n### Phase 1: Design\n- [x] Draw the schema\n\
         ### Phase 2: Verification\n- Parser\n  - [x] CSV\n  - [ ] OFX\n\
         ## Done\n- The model\n- The migration — in progress\n\
         ## Next steps\n1. ~~Pick a library~~\n2. Схема — готово\n3. 索引（完了）\n4. Write the importer\n",
    );

    let expected = json!({
        "next_steps": ["Write the importer", "Parser: OFX"],
        "in_progress": ["The migration — in progress"],
        "accomplished": [
            "Draw the schema", "Parser: CSV", "The model", "~~Pick a library~~", "Схема — готово", "索引（完了）",
        ],
    });
    assert_fields(&handoff, expected);
}

#[test]
fn a_tables_rows_go_by_their_status() {
    let handoff = read(
        "# T\n## Plan\n| Step | Status |\n|---|---|\n| Parse | ✅ Done |\n| Print | pending |\n| Mail | deferred |\n",
    );

    assert_eq!(handoff["accomplished"].as_array().unwrap().len(), 1);
    assert_eq!(
        handoff["next_steps"],
        json!(["Step: Print — Status: pending"])
    );
}

#[test]
fn what_is_put_off_is_not_next() {
    for put_off in [
        "## What's NOT done (for after launch)\nPut off on purpose:\n\n1. Leaderboards\n",
        "## Remaining (future work)\n- [ ] Leaderboards\n",
        "### Nice to have\n- Leaderboards\n",
        "3. Leaderboards (optional)\n",
        "3. Could add leaderboards\n",
        "\nIf time allows:\n- Leaderboards\n",
        "## 以后再做\n- [ ] Leaderboards\n",
    ] {
        let handoff = read(&format!(
            "# Quiz\n## What you need to do when you are back at work\n1. Create the database\n2. Set the keys\n{put_off}"
        ));

        let steps = json!(["Create the database", "Set the keys"]);
        assert_eq!(handoff["next_steps"], steps, "{put_off}");
        assert!(handoff["sections"].to_string().contains("eaderboards"));
    }
}

#[test]
fn a_lead_in_a_label_and_nothing_left_are_no_items() {
    let handoff = read(
        "# Calculator\n## Next Steps\nThese come first:\n\n**High priority**\n1. Add tests\n\
         ## Decisions\nWe settled on these:\n\n- Use cents\n## Blockers\nNone. All is clear.\n",
    );

    let expected = json!({"next_steps": ["Add tests"], "decisions": ["Use cents"], "blockers": []});
    assert_fields(&handoff, expected);
}

#[test]
fn a_numbered_subheading_is_one_step_with_its_details() {
    let handoff =
        read("# T\n## Next\n### 1. Set up the database\n- Create it\n- Seed it\n### 2. Deploy\n");

    let steps = json!(["Set up the database\n- Create it\n- Seed it", "Deploy"]);
    assert_eq!(handoff["next_steps"], steps);
}

#[test]
fn wishes_and_quirks_are_no_blockers() {
    let handoff =
        read("# Editor\n## Open Issues\n- Dark theme\n## Known Issues\n- Two feeds answer 403\n");

    assert_fields(
        &handoff,
        json!({"blockers": [], "next_steps": [], "status": "in_progress"}),
    );
}

#[test]
fn a_prohibition_keeps_the_words_that_make_it_one() {
    let handoff =
        read("# Budget\n## Don't Touch\n- The parser\n## Constraints\nNever:\n- Round twice\n");

    let constraints = json!(["Don't Touch: The parser", "Never: Round twice"]);
    assert_eq!(handoff["constraints"], constraints);
}

#[test]
fn a_note_is_done_only_if_all_its_work_is() {
    for (text, status) in [
        ("## Phases\n- [x] Parse\n- [x] Print\n", "done"),
        ("## Done\n- Parse\n## Next\nNothing left to do.\n", "done"),
        ("## State\nAll work is complete.\n", "done"),
        ("State:\n- DONE\n", "done"),
        ("## 当前状态\n全部完成。\n", "done"),
        ("## Done\n- Parse\n## Ideas\n- Print\n", "done"),
        (
            "## Done\n- [x] Parse\n## What now\nPrint it.\n",
            "in_progress",
        ),
        ("## State\nAll is done, but the deploy.\n", "in_progress"),
        ("**Status:** complete\n## Next\n- Print\n", "in_progress"),
        (
            "**Status:** waiting for the keys\n## Next\n- Print\n",
            "blocked",
        ),
    ] {
        assert_eq!(read(&format!("# T\n{text}"))["status"], status, "{text}");
    }
}

#[test]
fn a_generic_title_is_not_the_task_and_no_title_is_a_section() {
    for (text, task) in [
        (
            "# Active Context\n## Current Focus\n- Nightly backups\n",
            "Nightly backups",
        ),
        (
            "# 项目交接文档\n## 项目概况\n记账工具的夜间备份。\n",
            "记账工具的夜间备份。",
        ),
        (
            "# Session Handoff — 2026-03-14\n## Summary\nMoved to Redis.\n",
            "Moved to Redis.",
        ),
        (
            "# \x1b[1mHandoff\x1b[0m\n## \x1b[32mGoal\x1b[0m\nShip it\n",
            "Ship it",
        ),
    ] {
        assert_eq!(read(text)["task"], task);
    }

    let handoff = read(
        "---\ntask: \"Polish the splash screen\"\n---\n# Continue Here\n**Paused:** 2026-05-04\n\
         ## Where We Are\nThe layout is merged.\n### Completed this session\n- Centred the logo\n\
         ## Next Action\n- Check the fade\n",
    );
    let expected = json!({"next_steps": ["Check the fade"], "accomplished": ["Centred the logo"]});
    assert_fields(&handoff, expected);
}

#[test]
fn what_only_stands_near_a_step_is_none() {
    for (text, steps) in [
        (
            "## Phase 1: Lines ✅\n**Next**: Dialogs\n## Phase 2: Search\n**Next**: The finder\n",
            json!(["The finder"]),
        ),
        (
            "## State for next tasks\n- `pager` holds the page\n",
            json!([]),
        ),
        (
            "## Next\n**1. Front end**\n- Add OnPush\n- The interceptor (already done)\n",
            json!(["**1. Front end**\n- Add OnPush"]),
        ),
        (
            "## Known issues\n- Slow start\n\nHighest priority:\n- Deploy\n",
            json!(["Deploy"]),
        ),
        ("## For the next session\n- Deploy\n", json!(["Deploy"])),
        (
            "## Start here\nWe are on main.\n- PR 34 went in\n",
            json!([]),
        ),
    ] {
        assert_eq!(read(&format!("# T\n{text}"))["next_steps"], steps, "{text}");
    }
}

#[test]
fn a_list_that_we_cannot_place_keeps_a_note_from_being_done() {
    let handoff =
        read("# Coins\n## Done\n- The picker\n## On my plate\n- Merge it\n## Ideas\n- Alerts\n");

    assert_eq!(handoff["status"], "in_progress");
}

#[test]
fn what_is_forbidden_or_conditional_is_no_step_and_stays_with_its_lead_in() {
    let note = "# Cleanup\n## Next steps\n- Update README\n\nDo not do these:\n- Drop the table\n\n\
                Only if the tests fail:\n- Revert the migration\n\nDon't forget:\n- Tag it\n";
    let project = super::imported("HANDOFF.md", note);

    assert_eq!(
        project.json("resume")["next_steps"],
        json!(["Update README", "Tag it"])
    );
    project
        .ok("resume")
        .prints("Do not do these:\n- Drop the table");
    project.ok("write --add --done 1");
    project
        .ok("resume")
        .prints("- Drop the table")
        .omits(". Drop the table");
}

#[test]
fn a_reminder_in_capitals_forbids_nothing() {
    let handoff = read("# Cleanup\n## Next steps\nDO NOT FORGET:\n- Run the migration\n");

    assert_eq!(handoff["next_steps"], json!(["Run the migration"]));
}

#[test]
fn a_struck_box_and_an_entry_marked_done_are_not_next() {
    let struck = read("# Sums\n## Next steps\n- [ ] ~~Switch to pandas~~\n- [ ] Add them\n");
    assert_fields(
        &struck,
        json!({"next_steps": ["Add them"], "accomplished": []}),
    );

    let yaml = "goal: Search\nnext_steps:\n  - task: Reindex\n    done: true\n  - task: Tune\n";
    assert_eq!(
        super::read_as("note.yaml", yaml)["next_steps"],
        json!(["Tune"])
    );
}
