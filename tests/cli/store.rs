//! Where the store is, and how it recovers.

use std::process::Stdio;

use serde_json::json;

use crate::support::forge::Chain;
use crate::support::{Project, assert_contains};

/// The size of a page in the cache's database.
const PAGE: usize = 8192;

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

    let elsewhere = project.json(&format!("-C {} status", plain.root.display()));
    assert_eq!(elsewhere["events"], 1);
    let named = Project::new().with_env("HANDOFF_DIR", &store);
    assert_eq!(named.json("status")["events"], 2);
}

#[test]
fn a_torn_last_line_is_set_aside() {
    let project = Project::new();
    project.ok("write --task Kept");

    for torn in ["{\"hash\":\"0123 half a li", "\0\0\0\0\0\0"] {
        project.append(&project.log_file(), torn);
        project.ok("resume").prints("Kept").says("set aside");
        assert_contains(&project.displaced(), torn);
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

/// The database with a bit flipped near a page's end, and in each decision on that page.
fn with_flipped_bits(cache: &[u8], page: usize) -> Vec<u8> {
    let mut changed = cache.to_vec();
    for at in memchr::memmem::find_iter(&cache[page..page + PAGE], b"choice") {
        changed[page + at] ^= 1;
    }
    changed[page + 4000] ^= 1;
    changed
}

#[test]
fn a_damaged_cache_changes_no_answer() {
    let project = Project::new();
    let mut chain = Chain::new(1);
    let mut lines = String::new();
    for number in 0..40 {
        let decision = format!("choice {number}");
        let body = json!({"task": "T", "status": "blocked", "decisions": [decision]});
        lines += &chain.line("handoff.written", &format!("f{}", number % 4), body);
    }
    project.put(&chain.file(), lines).ok("render");

    let path = ".handoff/cache/index.sqlite";
    let cache = std::fs::read(project.path(path)).unwrap();
    let expected = project.ok("resume").out;

    let mut variants = vec![
        cache[..cache.len() / 2].to_vec(),
        b"not a database".to_vec(),
    ];
    for page in (0..cache.len()).step_by(PAGE) {
        variants.push(with_flipped_bits(&cache, page));
    }

    for damaged in variants {
        project.put(path, damaged);
        assert_eq!(project.ok("resume").quietly().out, expected);
    }
}

#[test]
fn a_copied_store_starts_its_own_chain() {
    let project = Project::new();
    project.ok("write --task T");
    let copy = Project::new();
    copy.put_all(&project.files(""));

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
    project.put("app/cache/mine.txt", "Mine");

    project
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
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    drop(child.stdout.take());

    assert_eq!(child.wait().unwrap().code(), Some(3));
}

#[test]
fn verify_numbers_the_lines_of_a_log_that_several_threads_check() {
    let project = Project::new();
    let mut chain = Chain::new(1);

    // The lines differ in length, and the last two are over a megabyte each.
    let bodies = (1..=1000).map(|number: usize| {
        let padding = "x".repeat(number % 7 * 300 + number / 999 * 1_200_000);
        json!({"text": format!("<{number}>{padding}")})
    });
    project.put(&chain.file(), chain.lines("memory.saved", "f", bodies));
    assert_eq!(project.json("verify")["events"], 1000);

    project.edit(&chain.file(), "<1000>", "<0000>");
    let report = project.run("verify --json").exits(3).json();
    assert_eq!(report["problems"][0]["line"], 1000);
    assert_eq!(report["events"], 999);
}
