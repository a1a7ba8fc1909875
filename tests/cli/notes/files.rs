//! The files that a note names, and the note's own file.

use serde_json::json;

use super::{commit_on, imported};
use crate::support::Project;

#[test]
fn a_warning_needs_evidence_that_the_file_was_there() {
    let project = imported(
        "HANDOFF.md",
        "# Editor\n## Files modified\n### `README.md`\n- Changed `minSize(height = 40.dp)`\n\
         - Calls `model.focus(rowId)`\n- **undo/redo**: both reload\n\
         ## Key files\n- `src/<name>.rs` — one for each tool\n- `views/list.rs` — from the app's folder\n\
         ## Where things are\n```\nshop/\n├── vite.config.js    # build settings\n└── package.json\n```\n",
    );
    project.ok("resume").omits("missing");
    assert_eq!(project.json("drift")["drifted"], false);

    project.ok("write --feature editor --add --next-steps More");
    project.ok("resume").omits("missing");
}

#[test]
fn the_brief_says_which_of_its_files_have_changed_since_its_commit() {
    let project = Project::with_git();
    for name in ["kept", "edited", "deleted"] {
        project.put(&format!("src/{name}.py"), format!("{name} = 1\r\n"));
    }
    let note = "# T\nSee `src/kept.py`, src/edited.py:12 and (src/deleted.py).\n## Key files\n- src/never.py\n";
    commit_on(project.put("HANDOFF.md", note), "2024-03-01", "Notes");
    project
        .put("src/edited.py", "edited = 2\n")
        .remove("src/deleted.py");
    project.commit("Later work");

    project.ok("import");

    project
        .ok("resume")
        .prints("- src/edited.py: changed")
        .prints("- src/deleted.py: missing")
        .omits("src/kept.py:")
        .omits("src/never.py:");
    project.run("why src/kept.py").omits("produced by");
}

#[test]
fn an_edit_after_the_import_is_noticed_whatever_is_resumed() {
    let note = "# Export\nDate: 2024-03-01\n## Next steps\n- Add the header\n## Constraints\n- Only CSV\n- No BOM\n";
    let project = imported("HANDOFF.md", note);
    project.ok("resume").omits("has changed");

    project.put("HANDOFF.md", note.replace('\n', "\r\n"));
    project.ok("resume").omits("has changed");

    project.edit("HANDOFF.md", "Add the header", "Ship it");
    project.edit("HANDOFF.md", "Only CSV", "CSV or TSV");
    project.ok("write --task Other");
    project
        .ok("resume")
        .prints("HANDOFF.md has changed since it was imported");
    assert_eq!(
        project.json("resume")["changed_notes"],
        json!(["HANDOFF.md"])
    );

    project.ok("import HANDOFF.md");
    project
        .ok("resume --feature export")
        .prints("1. Ship it")
        .prints("No BOM")
        .omits("Only CSV")
        .omits("days ago")
        .omits("has changed");
}

#[test]
fn a_file_of_the_same_name_is_not_taken_for_one_from_outside() {
    let project = Project::with_git();
    project
        .put("../HANDOFF.md", "# Theirs\n")
        .put("HANDOFF.md", "# Ours\n");

    project.ok("import ../HANDOFF.md");

    project.ok("resume").omits("has changed");
}
