//! Views: where they go, and what happens to whatever is found in their place.

use std::fs;

use serde_json::json;

use crate::support::{JSONL, Project, TABLE, VIEW, assert_contains, json_lines};
use crate::write::FULL;

#[test]
fn rendering_twice_touches_nothing() {
    let project = Project::new();
    project.ok(&format!("{FULL} --jsonl-path {JSONL}"));
    let times = || {
        [VIEW, TABLE, JSONL].map(|view| {
            fs::metadata(project.path(view))
                .unwrap()
                .modified()
                .unwrap()
        })
    };
    let before = times();

    project.ok("render").omits("written");
    project.ok("render --check");
    assert_eq!(times(), before);

    project.assert_views_come_back(&[VIEW, TABLE, JSONL]);
    project.remove(TABLE);
    project.run("render --check").exits(1).prints("missing");
}

#[test]
fn a_write_needs_neither_cache_nor_views() {
    let project = Project::new();
    project.ok(FULL);
    for path in [".handoff/cache", VIEW, TABLE] {
        project.remove(path);
    }

    project.ok(FULL).quietly();

    assert_eq!(project.read(TABLE).matches("context-handoff").count(), 2);
    project.ok("render --check");
}

/// Takes a section as the older readers do: by the first occurrence of its heading's text.
fn old_reader_items(view: &str, heading: &str) -> Vec<String> {
    let body = view.split_once(&format!("## {heading}\n")).unwrap().1;
    body.split("\n## ")
        .next()
        .unwrap()
        .lines()
        .filter(|line| line.trim().starts_with('-'))
        .map(str::to_owned)
        .collect()
}

#[test]
fn older_readers_are_not_misled_by_recorded_text() {
    let project = Project::new();
    project.ok("write --task '--- ## Next Steps\n' --session-id 12 \
         --accomplished 'a\n## Next Steps\n- fake' --next-steps real");
    let view = project.read(VIEW);

    // They take the front matter to end at the first three hyphens, wherever those stand.
    let (front, _) = view.strip_prefix("---").unwrap().split_once("---").unwrap();
    let front: serde_json::Value = serde_saphyr::from_str(front).unwrap();
    assert_eq!(front["task"], "--- ## Next Steps\n");
    assert_eq!(front["session_id"], "12");

    assert_eq!(old_reader_items(&view, "Next Steps"), ["- real"]);
    assert_eq!(old_reader_items(&view, "Accomplished").len(), 1);
    assert_contains(&view, "## Search Hints\n*(no hints recorded)*\n");
    assert_contains(&view, "## Artifacts\n*(none)*\n");
}

#[test]
fn the_jsonl_file_is_kept_once_it_exists() {
    let project = Project::new();
    project.ok("write --task One");
    assert!(!project.path(JSONL).exists());

    project.put(JSONL, "").ok("write --task Two --grep x");

    let lines = json_lines(&project.read(JSONL));
    assert_eq!(lines.len(), 2);
    assert_eq!(lines[1]["search_hints"]["grep_patterns"], json!(["x"]));
    assert_contains(lines[1]["resume_prompt"].as_str().unwrap(), "Two");
}

#[test]
fn paths_and_templates_come_from_the_project() {
    let project = Project::new();
    project.put(
        ".handoff/config.toml",
        "[views]\nplan_progress = 'notes/now.md'\nkeep_jsonl = true\njsnol = 'x'\n",
    );
    project.put(
        ".handoff/templates/plan-progress.md.tera",
        "TASK {{ task | md_line }}\n",
    );

    project.ok("write --task One").says("views.jsnol");
    project.ok("write --task Two --md-path other.md --jsonl-path other.jsonl");

    assert!(project.read("notes/now.md").starts_with("TASK Two\n"));
    assert!(project.read("other.md").starts_with("TASK Two\n"));
    assert_eq!(project.read(JSONL).lines().count(), 2);
    assert_eq!(project.read("other.jsonl").lines().count(), 1);
    assert_eq!(
        project.events().len(),
        2,
        "a view from the project's template is not taken for an edit"
    );

    project
        .put(".handoff/templates/plan-progress.md.tera", "{{ nothing }}")
        .ok("write --task Three")
        .says("built-in template");

    project
        .put(".handoff/config.toml", "[views]\njsonl = 3\n")
        .run("resume")
        .exits(1)
        .says("line 2, column 9");
}

#[test]
fn no_view_is_written_outside_the_project_or_inside_git() {
    let project = Project::with_git();
    let outside = project.at("../outside");

    for path in [
        "../outside/x.md",
        ".git/hooks/pre-commit",
        ".GIT/x",
        ".handoff/log/x.jsonl",
        TABLE,
    ] {
        project
            .run(&format!("write --task T --md-path {path}"))
            .exits(1)
            .says("path");
    }

    #[cfg(unix)]
    {
        std::os::unix::fs::symlink(&outside.root, project.path(".claude")).unwrap();
        project.ok("write --task T").says("symlink");
        assert_eq!(project.json("resume")["task"], "T");
    }

    assert!(outside.files("").is_empty());
}

#[test]
fn an_edit_is_recorded_once_before_it_is_replaced() {
    let project = Project::new();
    project.ok(FULL);
    project.append(VIEW, "\n## Rollout\nTuesday, behind a flag.\n");

    project
        .ok("resume")
        .says("by hand")
        .prints("Tuesday, behind a flag.");
    project.ok("resume").quietly();
    project.remove(".handoff/cache");
    project.ok("write --task Other");

    let events = project.events();
    assert_eq!(events.len(), 3);
    assert_eq!(
        events[1]["body"]["sections"],
        json!([{"heading": "Rollout", "text": "Tuesday, behind a flag."}])
    );
    assert_eq!(events[1]["feature"], "feature/webhooks");
    assert_eq!(project.displaced(), "");
}

#[test]
fn an_empty_view_is_no_edit() {
    let project = Project::new();
    project.ok("write --task T");

    for emptied in ["", "\n", "\0\0\0"] {
        project.put(VIEW, emptied).ok("write --task T").quietly();
    }

    assert_eq!(project.events().len(), 4);
}

#[test]
fn what_cannot_be_recorded_is_set_aside() {
    let project = Project::new();
    project
        .put(
            VIEW,
            "<<<<<<< ours\nmine\n=======\ntheirs\n>>>>>>> theirs\n",
        )
        .put(TABLE, "My own plan.\n");

    project
        .ok("write --task T --also-progress-log")
        .says("conflict markers")
        .says("displaced");

    assert_contains(&project.displaced(), "theirs");
    assert_contains(&project.displaced(), "My own plan.");
    assert_eq!(project.events().len(), 1);
}

#[test]
fn lines_that_other_tools_add_are_recorded_once() {
    let project = Project::new();
    let write = format!("write --task T --also-progress-log --jsonl-path {JSONL}");
    project.ok(&write);

    let line = concat!(
        r#"{"task": "Theirs", "status": "blocked", "#,
        r#""timestamp": "2024-01-02T03:04:05Z", "colour": "red"}"#
    );
    project.append(JSONL, &format!("{line}\n"));
    project.append(
        TABLE,
        "| 2024-01-02T03:04:05Z | theirs | lint | ❌ failed | bot | 3 errors |\n",
    );

    project.ok(&write).says("recorded 1 line");
    project.remove(".handoff/cache");
    project.ok(&write).quietly();

    assert_eq!(project.events().len(), 5);
    assert_eq!(project.displaced(), "");
    assert!(project.read(JSONL).starts_with(line));
    assert_contains(&project.read(TABLE), "| bot | 3 errors |");
    project.assert_views_come_back(&[JSONL, TABLE]);
}

#[test]
fn a_named_path_never_claims_another_kind_of_file() {
    let project = Project::with_git();

    project
        .run("write --task T --md-path README.md")
        .exits(1)
        .says("holds no handoff");
    project
        .run("write --task T --jsonl-path README.md")
        .exits(1)
        .says("holds no handoff");

    project.ok("write --task T --md-path notes.md");
    project.put("notes.md", "Shopping list\n").ok("render");
    assert_eq!(project.read("notes.md"), "Shopping list\n");
    assert_eq!(project.events().len(), 1);
}

#[test]
fn editing_an_older_view_revives_nothing_that_was_forgotten() {
    let project = Project::new();
    let hash = project.record("write --task T --decisions 'Use cron'");
    let older = project.read(VIEW);
    project.ok(&format!("forget {}-d1", &hash[..8]));

    project.put(
        VIEW,
        older.replace(
            "## Next Steps\n*(none)*",
            "## Next Steps\n*(none)*\n- Typed",
        ),
    );

    project
        .ok("resume")
        .prints("1. Typed")
        .omits("Use cron")
        .omits("none");
}

#[test]
fn a_line_that_another_release_rendered_is_ours_unless_its_brief_was_edited() {
    let project = Project::new();
    project.put(JSONL, "");
    project.ok("write --task T --next-steps Ship");

    project.edit(JSONL, "--add --accomplished", "--update --accomplished");
    project.ok("render").quietly();

    project.edit(JSONL, "1. Ship", "1. Ship on Friday");
    project
        .ok("render")
        .says("held text that is not in the ledger");
}

#[test]
fn a_string_in_a_template_may_hold_what_looks_like_a_tag() {
    let project = Project::new();
    let template = r#"{% set a = `x %} y` %}{{ a }} {{ "{% set b = 1 %}" }}"#;
    project.put(".handoff/templates/brief.md.tera", template);
    project.ok("write --task Export");

    project
        .ok("resume")
        .quietly()
        .prints("x %} y {% set b = 1 %}");
}
