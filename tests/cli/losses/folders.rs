//! The store's folder beside other people's files, and files that go missing from a shared one.

use std::fs::File;
use std::process::Stdio;
use std::time::SystemTime;

use crate::support::Project;

#[test]
fn a_folder_that_holds_someones_files_is_not_made_a_store() {
    let project = Project::new().with_env("HANDOFF_DIR", "app");
    project.put("app/cache/.gitignore", "*.tmp\n");
    project.put("app/cache/mine.txt", "mine\n");

    let refused = project.run("write --task T").exits(1);

    refused.says("holds files that are not a ledger's");
    assert_eq!(project.files("app").len(), 2);
}

#[test]
fn files_put_into_a_store_outlast_a_redaction_and_a_purge() {
    let project = Project::with_git();
    let hash = project.record("write --task T --notes 'something private'");
    let theirs = [
        "cache/mine.txt",
        "cache/app.sqlite",
        "state/notes.md",
        "state/postponed/mine.txt",
    ];
    for name in theirs {
        let path = format!(".handoff/{name}");
        project.put(&path, "mine\n");
        let file = File::open(project.path(&path)).unwrap();
        file.set_modified(SystemTime::UNIX_EPOCH).unwrap();
    }

    project.ok(&format!("redact {hash} --reason r"));
    project.ok("uninstall --purge --yes").says("stays");

    for name in theirs {
        assert_eq!(project.read(&format!(".handoff/{name}")), "mine\n");
    }
    assert!(!project.path(".handoff/log").exists());
}

#[test]
fn a_chunk_that_was_cleaned_before_its_commit_is_written_again() {
    let project = Project::with_git();
    project.ok("write --feature f --task T --next-steps one");
    project.ok("sync --dir .handoff/shared --yes");
    project.commit("Share the ledger");

    project.ok("write --feature f --update --decisions 'Never drop the table'");
    project.git("clean -fdq");
    project.ok("write --feature f --task T --next-steps three");
    project.commit("Share some more");

    project.git("clone -q . ../clone");
    let clone = project.at("../clone");
    clone.ok("resume").prints("Never drop the table");
    clone.ok("verify").omits("note");
}

#[test]
fn a_fifo_in_place_of_a_view_or_a_note_is_named_and_hangs_nothing() {
    let cases = [
        (".claude/plan-progress.md", "write --task T"),
        (".plan_progress.jsonl", "write --task T"),
        ("HANDOFF.md", "import"),
        ("notes/a.md", "import notes"),
    ];

    for (path, arguments) in cases {
        let project = Project::with_git();
        project.ok("write --task T");
        project.put(path, "").remove(path);
        assert!(
            project
                .program("mkfifo")
                .arg(path)
                .status()
                .unwrap()
                .success()
        );

        let mut command = project.program("timeout");
        command.args(["60", env!("CARGO_BIN_EXE_handoff")]);
        command.args(arguments.split(' ')).stdin(Stdio::null());
        let output = command.output().unwrap();

        let said = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        assert!(said.contains(path), "{arguments}: {said}");
        assert!(said.contains("FIFO"), "{arguments}: {said}");
    }
}
