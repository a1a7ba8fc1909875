//! Where the store is, and how it recovers.

use serde_json::json;

use crate::support::Project;
use crate::support::forge::Chain;

#[test]
fn there_is_one_store_and_status_names_it() {
    let project = Project::with_git();
    project.git("worktree add -q -b side ../side");
    let store = project.path(".handoff").display().to_string();
    for place in [project.at("deep/down"), project.at("../side")] {
        place.ok("write --task T");
        place.ok("status").prints(&store);
    }
    assert_eq!(project.events().len(), 2);
    assert!(!project.git("status --porcelain").contains(".handoff"));

    let plain = Project::new();
    plain.ok("status").prints("empty");
    assert!(plain.files("").is_empty(), "reading creates nothing");
    plain.ok("write --task T");
    assert_eq!(plain.at("inner").json("status")["events"], 1);
    assert_eq!(
        project.json(&format!("-C {} status", plain.root.display()))["events"],
        1
    );
    assert_eq!(
        Project::new()
            .with_env("HANDOFF_DIR", &store)
            .json("status")["events"],
        2
    );
}

#[test]
fn a_torn_last_line_is_set_aside() {
    let project = Project::new();
    project.ok("write --task Kept");
    for torn in ["{\"hash\":\"0123 half a li", "\0\0\0\0\0\0"] {
        project.append(&project.log_file(), torn);
        project.ok("resume").prints("Kept").says("set aside");
        assert!(project.displaced().contains(torn));
        project.ok("write --task Kept").quietly();
    }
    assert_eq!(project.json("verify")["events"], 3);
}

#[test]
fn a_whole_last_line_needs_no_newline() {
    let project = Project::new();
    project.ok("write --task One");
    project.put(
        &project.log_file(),
        project.read(&project.log_file()).trim_end(),
    );
    project.ok("write --task One").quietly();
    assert_eq!(project.json("verify")["events"], 2);
}

#[test]
fn a_damaged_cache_changes_no_answer() {
    let (project, mut chain) = (Project::new(), Chain::new(1));
    let lines = (0..40).map(|n| {
        chain.line(
            "handoff.written",
            &format!("f{}", n % 4),
            json!({"task": "T", "status": "blocked", "decisions": [format!("choice {n}")]}),
        )
    });
    project
        .put(&Chain::new(1).file(), lines.collect::<String>())
        .ok("render");
    let path = ".handoff/cache/index.sqlite";
    let (cache, expected) = (
        std::fs::read(project.path(path)).unwrap(),
        project.ok("resume").out,
    );
    let mut variants = vec![
        cache[..cache.len() / 2].to_vec(),
        b"not a database".to_vec(),
    ];
    variants.extend((0..cache.len()).step_by(4096).map(|page| {
        let mut changed = cache.clone();
        let text =
            memchr::memmem::find_iter(&cache[page..page + 4096], b"choice").map(|at| page + at);
        text.chain([page + 4000]).for_each(|at| changed[at] ^= 1);
        changed
    }));
    for damaged in variants {
        assert_eq!(
            project.put(path, damaged).ok("resume").quietly().out,
            expected
        );
    }
}

#[test]
fn a_copied_store_starts_its_own_chain() {
    let (project, copy) = (Project::new(), Project::new());
    project.ok("write --task T");
    project
        .files("")
        .iter()
        .for_each(|(name, bytes)| _ = copy.put(name, bytes));
    copy.ok("write --task T");
    assert_eq!(copy.json("verify")["chains"], 2);
}

#[test]
fn a_held_lock_times_out_by_name_while_reads_go_on() {
    let project = Project::new();
    project.ok("write --task T");
    let lock = std::fs::File::open(project.path(".handoff/log/lock")).unwrap();
    fs2::FileExt::lock_exclusive(&lock).unwrap();
    project.ok("resume").quietly();
    project.run("write --task T").exits(4).says("10 s");
}

#[test]
fn a_folder_with_a_cache_of_someone_elses_is_no_store() {
    let project = Project::new();
    project
        .put("app/cache/mine.txt", "Mine")
        .with_env("HANDOFF_DIR", "app")
        .run("write --task T")
        .exits(1)
        .says("empty folder");
}

#[test]
fn a_verdict_outlives_a_closed_pipe() {
    let project = Project::new();
    project.ok("write --task T");
    project.append(&project.log_file(), &"damage\n".repeat(3000));
    let mut child = project
        .command("verify --json")
        .stdout(std::process::Stdio::piped())
        .spawn()
        .unwrap();
    drop(child.stdout.take());
    assert_eq!(child.wait().unwrap().code(), Some(3));
}

#[test]
fn verify_numbers_the_lines_of_a_log_that_several_threads_check() {
    let (project, mut chain) = (Project::new(), Chain::new(1));
    let body = |number: usize| serde_json::json!({"text": format!("<{number}>{}", "x".repeat(number % 7 * 300 + number / 999 * 1_200_000))});
    let lines: String = (1..=1000)
        .map(|number| chain.line("memory.saved", "f", body(number)))
        .collect();
    assert_eq!(
        project.put(&chain.file(), &lines).json("verify")["events"],
        1000
    );
    let report = project
        .put(&chain.file(), lines.replace("<1000>", "<0000>"))
        .run("verify --json")
        .exits(3)
        .json();
    assert_eq!(
        (&report["problems"][0]["line"], &report["events"]),
        (&1000.into(), &999.into())
    );
}
