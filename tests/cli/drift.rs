//! A resume checks its handoff against the working tree.

use serde_json::{Value, json};

use crate::support::Project;

/// For each hinted path, where it has moved, or else its state.
fn states(project: &Project) -> Value {
    let resumed = project.json("resume");

    let mut states = json!({});
    for file in resumed["drift"]["files"].as_array().unwrap() {
        let key = if file["moved_to"].is_string() {
            "moved_to"
        } else {
            "state"
        };
        states[file["path"].as_str().unwrap()] = file[key].clone();
    }
    states
}

/// The places where a search matched, such as `a.rs:1 a.rs:2`.
fn hits(search: &Value) -> String {
    let matches = search["matches"].as_array().unwrap();
    let places: Vec<_> = matches
        .iter()
        .map(|hit| format!("{}:{}", hit["path"].as_str().unwrap(), hit["line"]))
        .collect();
    places.join(" ")
}

#[test]
fn the_brief_gives_the_age_the_commits_and_the_new_name() {
    let project = Project::with_git();
    let code: String = (0..30)
        .map(|line| format!("fn step_{line}() {{}}\n"))
        .collect();
    project.put("src/queue.rs", &code).commit("Add the queue");
    project.ok("write --task T --key-files 'src/queue.rs — the queue' --symbols step_3");
    project.ok("drift").prints("still fits");

    for number in 1..=5 {
        project.commit(&format!("Change {number}"));
    }
    project.ok("drift").prints("5 commits");

    project.remove("src/queue.rs");
    project
        .put("src/retry.rs", code + "// edited too\n")
        .commit("Rename it");
    project
        .ok("resume")
        .prints("just now")
        .prints("6 commits since: Rename it; Change 5")
        .prints("src/queue.rs: moved to src/retry.rs")
        .prints("`step_3`: src/retry.rs:4");
    assert_eq!(
        project.run("drift --json").exits(1).json()["commits_since"],
        6
    );

    project.ok("resume --no-check").omits("retry.rs");
    assert_eq!(project.json("resume --no-check")["drift"], Value::Null);
}

#[test]
fn each_path_gets_its_state_however_it_was_written() {
    for project in [Project::with_git(), Project::new()] {
        for path in [
            "same.rs",
            "my notes.md",
            "win/a.rs",
            "gone.rs",
            "old.rs",
            "dir/a",
            "box/b",
            "g/one.ts",
        ] {
            project.put(path, format!("{path}\n"));
        }
        project.ok(
            r"write --task T --key-files '`same.rs:10-20` - why' 'my notes.md — why' 'win\a.rs:7'
                gone.rs:3 old.rs 'g/*.ts' later.rs ../outside.rs https://example.invalid/a
                --key-dirs 'dir/ — all' box --artifacts 'the release notes' 'same.rs (new)'",
        );

        project
            .put("same.rs", "same.rs\r\n")
            .put("my notes.md", "more")
            .put("dir/new", "x")
            .put("later.rs", "x")
            .put("g/two.ts", "x")
            .remove("gone.rs");
        std::fs::rename(project.path("old.rs"), project.path("win/new.rs")).unwrap();
        std::fs::rename(project.path("box"), project.path("crate")).unwrap();

        let expected = json!({
            "same.rs": "unchanged",
            "my notes.md": "changed",
            "win/a.rs": "unchanged",
            "gone.rs": "missing",
            "old.rs": "win/new.rs",
            "g/*.ts": "changed",
            "later.rs": "unknown",
            "../outside.rs": "unknown",
            "dir/": "changed",
            "box": "crate",
            "the release notes": "unknown",
        });
        assert_eq!(states(&project), expected);
    }
}

#[test]
fn hints_are_sought_near_first_and_never_in_ignored_files_views_or_outside() {
    let project = Project::with_git();
    project
        .put("z/key.rs", "\nfn near() {}\r\n")
        .put("y/dir.rs", "near middle")
        .put("a.rs", "near middle far\nfar\nfar\nfar\ncall(x[0]\nfarther");
    project
        .put(".gitignore", "build/")
        .put("build/out.rs", "ignored")
        .put("../outside/x.rs", "beyond")
        .put("blob", "\0binary");
    #[cfg(unix)]
    std::os::unix::fs::symlink(project.path("../outside"), project.path("link")).unwrap();

    project.ok(
        r"write --task T --also-progress-log --key-files z/key.rs link/x.rs
            --key-dirs y link ../outside --symbols 'Thing::near()' farth
            --grep 'ne+ar.*\}$' middle far 'call(x[' 'x[0]' ignored beyond binary only-in-the-view",
    );

    let drift = &project.json("resume")["drift"];
    let found = |key: &str| -> Vec<_> { drift[key].as_array().unwrap().iter().map(hits).collect() };
    assert_eq!(
        found("patterns"),
        [
            "z/key.rs:2",
            "y/dir.rs:1",
            "a.rs:1 a.rs:2 a.rs:3",
            "a.rs:5",
            "a.rs:5",
            "",
            "",
            "",
            ""
        ]
    );
    assert_eq!(found("symbols"), ["z/key.rs:2", ""]);
    project.ok("resume").prints("`ignored`: not found");
}

#[test]
fn a_search_that_is_cut_short_says_so_and_calls_nothing_lost() {
    let project = Project::new();
    project
        .put(".handoff/config.toml", "resume.check_millis = 0")
        .ok("write --task T --grep absent");

    project
        .ok("resume")
        .prints("cut short")
        .omits("no longer found");
    project.ok("drift");
}

#[test]
fn another_branch_and_a_rewritten_commit_are_named() {
    let project = Project::with_git();
    project.commit("Work");
    project.ok("write --task T");

    project.git("commit -q --amend --allow-empty -m Reworded");
    project
        .run("drift")
        .exits(1)
        .prints("commit is gone")
        .omits("branch is now");

    project.git("reflog expire --expire=now --all");
    project.git("gc -q --prune=now");
    project.git("checkout -qb other");
    project
        .ok("resume")
        .prints("commit is gone")
        .prints("The branch is now other");
}

#[test]
fn a_clone_with_other_line_ends_has_not_drifted() {
    let project = Project::with_git();
    project.put("src/a.rs", "one\ntwo\n").commit("Add");
    project.ok("write --task T --key-files src/a.rs --key-dirs src --grep 'two$'");

    project.git("clone -q -c core.autocrlf=true . ../clone");
    let clone = project.at("../clone");
    clone.put(
        &project.log_file(),
        project.read(&project.log_file()).replace('\n', "\r\n"),
    );

    clone.ok("drift").quietly();
    assert_eq!(
        states(&clone),
        json!({"src/a.rs": "unchanged", "src": "unchanged"})
    );
    clone.ok("verify");
}

#[test]
fn a_symbol_that_is_gone_is_not_found_among_installed_packages() {
    let project = Project::with_git();
    let class = "class PluginManager: pass\n";
    project.put("src/plugins.py", class).commit("Add plugins");
    project.put("node_modules/a/index.js", class);
    project.put("env/pyvenv.cfg", "").put("env/lib/a.py", class);
    project.ok("write --task Plugins --symbols PluginManager");

    project.put("src/plugins.py", "");

    project.run("drift").exits(1).prints("no longer found");
}

#[test]
fn a_symbol_that_is_gone_is_not_found_in_a_worktree_inside_the_project() {
    let project = Project::with_git();
    project
        .put("src/plugins.py", "class PluginManager: pass\n")
        .commit("Add plugins");
    project.git("worktree add -q side");
    project.ok("write --task Plugins --symbols PluginManager");

    project.put("src/plugins.py", "");

    project.run("drift").exits(1).prints("no longer found");
}
