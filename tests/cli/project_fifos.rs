//! A FIFO, socket or device among the project's files never hangs a command. It is refused by
//! name, or what depends on it is reported as not checked.

use std::fs::{self, File};
use std::os::unix::net::UnixListener;
use std::os::unix::process::CommandExt;
use std::process::Stdio;
use std::time::{Duration, Instant};

use crate::support::{Project, Run};

const NOT_REGULAR: &str = "it is a FIFO, a socket or a device";
const DISPATCH: &str = "dispatch new --agent coder --task T --success-criteria S";
/// A command that takes longer than this hangs, however busy the machine is.
const HANG: Duration = Duration::from_secs(30);

/// Puts a FIFO in the place of whatever is at the path.
fn put_fifo(project: &Project, path: &str) {
    if project.path(path).exists() {
        project.remove(path);
    }
    fs::create_dir_all(project.path(path).parent().unwrap()).unwrap();
    Run::of(project.program("mkfifo").arg(path), b"").exits(0);
}

/// Runs `handoff`. If it hangs, ends it with its children and fails the test.
#[track_caller]
fn run(project: &Project, arguments: &str) -> Run {
    let outputs = tempfile::tempdir().unwrap();
    let output = |name| outputs.path().join(name);
    let mut child = project
        .command(arguments)
        .process_group(0)
        .stdin(Stdio::null())
        .stdout(File::create(output("out")).unwrap())
        .stderr(File::create(output("err")).unwrap())
        .spawn()
        .unwrap();

    let started = Instant::now();
    while child.try_wait().unwrap().is_none() && started.elapsed() < HANG {
        std::thread::sleep(Duration::from_millis(10));
    }
    if child.try_wait().unwrap().is_none() {
        let kill_group = format!("kill -s KILL -- -{}", child.id());
        Run::of(project.program("sh").args(["-c", &kill_group]), b"").exits(0);
    }

    let status = child.wait().unwrap();
    let Some(code) = status.code() else {
        panic!("`handoff {arguments}` hung or was killed: {status}");
    };
    Run {
        code,
        out: fs::read_to_string(output("out")).unwrap(),
        err: fs::read_to_string(output("err")).unwrap(),
    }
}

#[track_caller]
fn assert_refused(project: &Project, arguments: &str, path: &str) {
    let refusal = run(project, arguments).says(&format!("{path}: {NOT_REGULAR}"));
    assert_ne!(refusal.code, 0);
}

fn with_handoff(project: Project) -> Project {
    project.put("src/a.rs", "fn a() {}\n");
    project.ok("write --feature f --task T --key-files src/a.rs --key-dirs src --grep nowhere");
    project
}

#[test]
fn the_configuration_is_refused() {
    let project = with_handoff(Project::new());
    let config = ".handoff/config.toml";

    put_fifo(&project, config);
    assert_refused(&project, "status", config);

    project.remove(config);
    std::os::unix::fs::symlink("/dev/zero", project.path(config)).unwrap();
    assert_refused(&project, "status", config);

    project.remove(config);
    let _socket = UnixListener::bind(project.path(config)).unwrap();
    assert_refused(&project, "status", config);
}

#[test]
fn the_workflow_is_refused() {
    let project = Project::with_git();
    project.ok("workflow init");
    project.ok("feature new F --title T");
    project.ok("feature start F");
    put_fifo(&project, "harness/workflow.stages.yml");

    assert_refused(
        &project,
        "stage start design",
        "harness/workflow.stages.yml",
    );
}

#[test]
fn the_toolsheds_are_refused() {
    let project = with_handoff(Project::with_git());
    let toolsheds = ".claude/data/toolsheds.json";
    put_fifo(&project, toolsheds);

    assert_refused(
        &project,
        &format!("{DISPATCH} --must-read README.md"),
        toolsheds,
    );
}

#[test]
fn a_template_gives_way_to_the_built_in_one() {
    let project = with_handoff(Project::new());
    put_fifo(&project, ".handoff/templates/brief.md.tera");
    put_fifo(&project, ".handoff/templates/progress-table.md.tera");

    run(&project, "resume")
        .exits(0)
        .prints("# Handoff: T")
        .says(&format!("brief.md.tera: {NOT_REGULAR}"));
    run(&project, "write --feature f --task T2 --also-progress-log")
        .exits(0)
        .says(&format!("progress-table.md.tera: {NOT_REGULAR}"));
    run(&project, "doctor").prints(&format!("brief.md.tera: {NOT_REGULAR}"));
}

#[test]
fn a_key_file_is_not_checked() {
    let project = with_handoff(Project::new());
    put_fifo(&project, "src/a.rs");

    let drift = run(&project, "--json drift").json();
    assert_eq!(drift["files"][0]["state"], "unknown");
    run(&project, "write --feature f --task T --key-files src/a.rs").exits(0);
}

#[test]
fn what_lies_below_an_ignore_file_is_not_checked() {
    for path in [
        ".ignore",
        "src/.gitignore",
        ".git/info/exclude",
        "../.ignore",
    ] {
        let project = with_handoff(Project::with_git());
        put_fifo(&project, path);

        let drift = run(&project, "--json drift").exits(0).json();
        assert_eq!(drift["files"][0]["state"], "unchanged", "{path}");
        assert_eq!(drift["files"][1]["state"], "unknown", "{path}");
        assert_eq!(drift["patterns"][0]["complete"], false, "{path}");
        assert_eq!(drift["cut_short"], true, "{path}");

        run(
            &project,
            "write --feature f --task T --key-dirs src --key-files 'src/*.rs'",
        )
        .exits(0);
    }
}

#[test]
fn an_ignore_file_in_an_ignored_folder_does_not_matter() {
    let project = with_handoff(Project::with_git());
    project.put(".gitignore", "vendor\n");
    put_fifo(&project, "vendor/.gitignore");

    let drift = run(&project, "--json drift").json();
    assert_eq!(drift["patterns"][0]["complete"], true);
}

/// A project in which the next step takes a baseline of the working tree.
fn before_a_baseline(project: Project) -> Project {
    project.ok("workflow init");
    project.ok("feature new F --title T");
    project
}

#[test]
fn no_baseline_is_taken_of_a_part_of_the_tree() {
    let project = before_a_baseline(Project::new());
    put_fifo(&project, "src/.ignore");

    assert_refused(&project, "feature start F", "src/.ignore");
}

#[test]
fn what_git_would_wait_for_is_refused() {
    for path in ["src/.gitignore", ".git/index", ".git/info/exclude"] {
        let project = before_a_baseline(Project::with_git());
        put_fifo(&project, path);

        assert_refused(&project, "feature start F", path);
    }
}

#[test]
fn the_files_that_say_where_the_repository_is_are_refused() {
    for path in [".git", ".git/HEAD"] {
        let project = Project::with_git();
        put_fifo(&project, path);
        assert_refused(&project, "status", path);
    }

    for path in [".git/config", ".git/worktrees/linked/commondir"] {
        let project = Project::with_git();
        project.git("worktree add -q ../linked");
        put_fifo(&project, path);
        assert_refused(&project.at("../linked"), "status", path);
    }
}

#[test]
fn a_reference_leaves_the_commit_unknown() {
    for path in [".git/refs/heads/main", ".git/packed-refs"] {
        let project = with_handoff(Project::with_git());
        project.git("pack-refs --all");
        put_fifo(&project, path);

        let drift = run(&project, "--json drift").json();
        assert!(drift["commits_since"].is_null(), "{path}: {drift}");
    }
}

#[test]
fn a_manifest_of_source_code_counts_as_absent() {
    for (source, manifest) in [
        ("a.go", "go.mod"),
        ("a.rs", "Cargo.toml"),
        ("a.ts", "base.json"),
    ] {
        let project = with_handoff(Project::new());
        project.put(source, "// Nothing.\n");
        project.put("tsconfig.json", r#"{"extends": "./base"}"#);
        put_fifo(&project, manifest);

        let scope = "--scope failing-file-only --scope direct-imports-one-level";
        run(
            &project,
            &format!("{DISPATCH} --failing-file {source} {scope}"),
        )
        .exits(0);
    }
}

#[test]
fn a_signing_key_is_refused() {
    let project = with_handoff(Project::new());
    put_fifo(&project, "key");

    assert_refused(&project, "checkpoint --sign key", "key");
}

#[test]
fn the_allowed_signers_are_refused() {
    let project = with_handoff(Project::new());
    project.ok("checkpoint --out heads");
    project.put("heads.sig", "-----BEGIN SSH SIGNATURE-----\n");
    put_fifo(&project, "signers");

    assert_refused(
        &project,
        "verify --checkpoint heads --allowed-signers signers",
        "signers",
    );
}
