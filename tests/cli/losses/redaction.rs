//! A redaction removes its text everywhere, whatever stops it, and removes nothing else.

use std::fs;
use std::os::unix::fs::{MetadataExt, PermissionsExt, lchown};

use serde_json::json;

use super::files_holding;
use super::stepped::Stepped;
use crate::hooks::hook;
use crate::support::{Project, VIEW, assert_contains};

const CODE: &str = "zebra-4471";

/// A project whose notes hold the code, in the log and in a displaced view, and their event.
fn leaked() -> (Project, String) {
    let project = Project::with_git();
    let hash = project.record(&format!(
        "write --task 'Rotate the customer keys' --notes 'first line of it\nthe code is {CODE}'"
    ));

    project.append(VIEW, "<<<<<<< ours\nx\n=======\ny\n>>>>>>> theirs\n");
    project.ok("write --feature other --task Other");
    assert_contains(&project.displaced(), CODE);
    (project, hash)
}

#[test]
fn text_of_several_lines_leaves_a_displaced_file() {
    let (project, hash) = leaked();

    project.ok(&format!("redact {hash} --reason r"));

    assert_eq!(files_holding(&project, CODE), [""; 0]);
    assert_contains(&project.displaced(), "<<<<<<< ours");
}

#[test]
fn a_redaction_that_failed_is_noted_and_a_second_run_finishes_it() {
    let (project, hash) = leaked();
    let redact = format!("redact {hash} --reason r");
    let obstacle = ".handoff/displaced/.handoff-new.tmp";

    fs::create_dir(project.path(obstacle)).unwrap();
    project.run(&redact).exits(4);
    project.remove(obstacle);
    project.ok("verify").prints("still on disk");

    project.ok(&redact);
    assert_eq!(files_holding(&project, CODE), [""; 0]);
    project.ok("verify").omits("still on disk");
}

#[test]
fn a_redaction_killed_beside_its_rewrite_is_noted_and_a_second_run_finishes_it() {
    for point in ["before a rewrite", "after a rewrite"] {
        let (project, hash) = leaked();
        let redact = format!("redact {hash} --reason r");

        let mut killed = Stepped::start(&project, &redact);
        killed.run_to(point);
        drop(killed);
        project.ok("verify").prints("note");

        project.ok(&redact);
        assert_eq!(files_holding(&project, CODE), [""; 0], "{point}");
        project.ok("verify").omits("note");
    }
}

#[test]
fn a_sync_killed_while_it_erases_is_noted_and_the_next_sync_finishes_it() {
    let project = Project::with_git();
    let remote = project.at("../remote").root;
    let sync = format!("sync --dir {} --yes", remote.display());
    let hash = project.record("remember 'some private words'");
    project.ok(&sync);
    let clone = project.at("../clone");
    clone.ok(&sync);
    project.ok(&format!("redact {hash} --reason r"));
    project.ok(&sync);

    let mut killed = Stepped::start(&clone, &sync);
    killed.run_to("after a rewrite");
    drop(killed);
    clone.ok("verify").prints("run `handoff sync` again");

    clone.ok(&sync);
    clone.ok("verify").omits("has not finished");
}

#[test]
fn a_session_is_still_asked_for_a_handoff_when_the_cache_has_gone() {
    let project = Project::with_git();
    let hash = project.record("remember 'some private words'");
    let call = json!({"tool_name": "Write", "tool_input": {"file_path": "a.rs"}});
    project.put(".handoff/config.toml", crate::hooks::ALWAYS_ASK);
    hook(&project, "PreToolUse", call);
    project.put("a.rs", "new");

    project.ok(&format!("redact {hash} --reason r"));
    let _ = fs::remove_dir_all(project.path(".handoff/cache"));

    hook(&project, "Stop", json!({})).prints("handoff write");
}

#[test]
fn a_rewritten_file_keeps_its_owner_and_mode() {
    let (project, hash) = leaked();
    let mut names: Vec<_> = project.files(".handoff/displaced").into_keys().collect();
    names.extend([project.log_file(), VIEW.to_owned()]);

    let owner_and_mode = |name: &String| {
        let file = project.path(name).metadata().unwrap();
        (file.uid(), file.gid(), file.mode())
    };
    for name in &names {
        let path = project.path(name);
        fs::set_permissions(&path, fs::Permissions::from_mode(0o660)).unwrap();
        // Only root can give a file away. For anyone else this checks the mode alone.
        let _ = lchown(&path, Some(5001), Some(5000));
    }
    let before: Vec<_> = names.iter().map(owner_and_mode).collect();

    project.ok(&format!("redact {hash} --reason r"));
    project.ok("write --feature other --task 'Other, again'");

    assert_eq!(names.iter().map(owner_and_mode).collect::<Vec<_>>(), before);
}

#[test]
fn an_edited_view_does_not_bring_back_what_was_redacted_elsewhere() {
    let ours = Project::new();
    let theirs = ours.at("../theirs");
    let sync = "sync --yes --dir ../drive";
    ours.ok("write --task T --notes 'The code is hunter2pw'");
    ours.ok(sync);
    theirs.ok(sync);
    theirs.ok("render");
    theirs.append(VIEW, "My own line\n");

    ours.ok("redact --text hunter2pw");
    ours.ok(sync);
    theirs.ok(sync).says("which was redacted");
    ours.ok(sync);

    for project in [&ours, &theirs] {
        assert_eq!(files_holding(project, "hunter2pw"), [""; 0]);
    }
    assert!(theirs.displaced().contains("My own line"));
}

#[test]
fn an_old_buffer_that_is_saved_after_a_redaction_is_not_recorded_but_a_new_edit_is() {
    let project = Project::new();
    project.ok("write --task T --next-steps hunter2pw");
    let buffer = project.read(VIEW);
    project.ok("redact --text hunter2pw");
    let clean = project.read(VIEW);

    project.put(VIEW, buffer + "More\n");
    project.ok("resume").says("which was redacted");
    project.put(VIEW, clean + "\n## Notes\nAfterwards\n");
    project.ok("resume").prints("Afterwards");

    project.ok("log --json").omits("hunter2pw");
}

#[test]
fn a_text_is_redacted_from_an_edit_that_waits_in_another_worktree() {
    let project = Project::with_git();
    project.git("worktree add -q -b side ../side");
    let side = project.at("../side");
    side.ok("write --task T --decisions 'The code is hunter2pw'");
    side.ok("write --add --notes Later");
    side.append(VIEW, "My own line\n");

    project.ok("redact --text hunter2pw");

    for place in [&project, &side] {
        assert_eq!(files_holding(place, "hunter2pw"), [""; 0]);
    }
}
