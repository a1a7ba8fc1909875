use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::*;
use crate::event::Timestamp;
use crate::text::secrets::Secrets;

fn trail_of(sightings: impl IntoIterator<Item = (i64, Seen)>) -> Trail {
    let mut trail = Trail::default();
    for (time, seen) in sightings {
        trail.take_in(seen.at(Timestamp::from_micros(time)), &Secrets::default());
    }
    trail
}

fn request(text: &str) -> Seen {
    Seen::Request {
        text: text.to_owned(),
        anchor: None,
    }
}

fn began() -> Seen {
    Seen::CommandBegan {
        command: "make".to_owned(),
        dir: None,
    }
}

fn ended(exit_code: Option<i32>) -> Seen {
    Seen::CommandEnded {
        command: "make".to_owned(),
        exit_code,
        output: "Error".to_owned(),
    }
}

#[test]
fn a_check_is_a_test_or_a_build_whose_exit_code_is_the_scripts() {
    for script in [
        "pytest -q",
        "cd app && CI=1 npm run test:unit 2>&1",
        "uv run python -m pytest tests/a.py > log.txt",
        "cargo +nightly clippy && cargo test",
        "timeout 60 go test ./...",
        "sh test.sh",
        "./scripts/run-tests.sh",
        "make",
        ".venv/bin/ruff check .",
    ] {
        assert!(is_a_check(script), "{script}");
    }

    for script in [
        "pytest | tail",
        "pytest; echo done",
        "pytest || true",
        "npm test &",
        "pytest && git push",
        "rm -r build && make",
        "pip install pytest",
        "npm ci",
        "npm install check",
        "make clean",
        "cargo run -- test",
        "cat test.sh",
        "test -e a",
        "pytest --version",
        "handoff check -- pytest",
    ] {
        assert!(!is_a_check(script), "{script}");
    }
}

#[test]
fn a_look_around_is_told_from_a_change() {
    for script in [
        "ls -la | head",
        "sed -n 1,9p a 2>/dev/null",
        "sed --quiet -es/in/out/p a",
        "sort -u a",
        "git diff",
        "handoff resume",
        "",
    ] {
        assert!(!may_change_files(script), "{script}");
    }
    for script in [
        "sed -i s/a/b/ a",
        "sed -Ei.bak s/a/b/ a",
        "sort -uo a a",
        "sort --output=a a",
        "awk -i inplace 1 a",
        "echo a >b",
        "ls; rm a",
        "git stash",
        "handoff check -- make",
    ] {
        assert!(may_change_files(script), "{script}");
    }
}

#[test]
fn a_request_that_only_goes_on_is_told_from_one_that_names_work() {
    for text in [
        "continue",
        "Please carry on.",
        "go",
        "ok",
        "继续",
        "continue with the tests",
        "Continue fixing it",
        "Do it from where Codex left off",
    ] {
        assert!(!trail_of([(1, request(text))]).names_its_work(), "{text}");
    }
    for text in [
        "Add a resume button",
        "Continue button on the login page is broken",
        "Resume upload is not working",
        "fix tests",
        "Finish the login page",
        "修复测试",
    ] {
        assert!(trail_of([(1, request(text))]).names_its_work(), "{text}");
    }
}

#[test]
fn a_command_that_was_begun_again_keeps_its_last_result_and_says_so() {
    let again = trail_of([(1, began()), (2, ended(Some(1))), (3, began())]);
    assert!(again.commands[0].is_unfinished() && again.commands[0].has_failed());

    // A result with no exit code does not leave the earlier run's code standing.
    let unknown = trail_of([
        (1, began()),
        (2, ended(Some(0))),
        (3, began()),
        (4, ended(None)),
    ]);
    assert_eq!(unknown.commands[0].exit_code, None);
}

#[test]
fn a_limit_is_told_from_another_error() {
    for (cause, message, expected) in [
        ("billing_error", "", EndedBy::UsageLimit),
        ("", "429 {\"type\":\"error\"}", EndedBy::UsageLimit),
        ("400", "Your credit balance is too low", EndedBy::UsageLimit),
        ("overloaded", "Request req_14290 failed", EndedBy::Error),
    ] {
        let failure = Seen::Failure {
            cause: cause.to_owned(),
            message: message.to_owned(),
        };
        let trail = trail_of([(1, failure)]);
        assert_eq!(
            trail.ended_by(|_| None, Timestamp::default()),
            expected,
            "{message}"
        );
    }
}

#[test]
fn a_session_whose_process_cannot_be_seen_runs_until_it_has_been_silent() {
    const MINUTE: i64 = 60_000_000;
    let mut trail = trail_of([(MINUTE, request("Export the invoices"))]);
    trail.opened = trail.began;
    let after = |minutes| trail.ended_by(|_| None, Timestamp::from_micros(minutes * MINUTE));

    assert_eq!([after(10), after(12)], [EndedBy::Running, EndedBy::Killed]);
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    /// Hooks come in order. The transcript, which has its own times, may be read at any point.
    #[test]
    fn it_makes_no_difference_when_the_transcript_is_read(reads in prop::collection::vec(0..=6_usize, 7)) {
        let hooks = [
            (11, request("Export the invoices")),
            (20, began()),
            (31, ended(None)),
            (41, request("And the refunds")),
            (50, began()),
            (61, ended(None)),
        ];
        let rows = [
            (10, request("Export the invoices")),
            (30, ended(Some(0))),
            (35, Seen::Answer("First".to_owned())),
            (40, request("And the refunds")),
            (60, ended(Some(2))),
            (65, Seen::Answer("Second".to_owned())),
        ];

        let mut sightings = Vec::new();
        let mut read = 0;
        for (hook, wanted) in hooks.iter().zip(&reads) {
            let written = rows.iter().filter(|row| row.0 < hook.0).count();
            let end = written.min(*wanted).max(read);
            sightings.extend_from_slice(&rows[read..end]);
            sightings.push(hook.clone());
            read = end;
        }
        sightings.extend_from_slice(&rows[read..]);

        let trail = trail_of(sightings);
        let command = &trail.commands[0];
        prop_assert_eq!((command.exit_code, command.is_unfinished()), (Some(2), false));
        prop_assert_eq!(trail.answer.unwrap().text, "Second");
        prop_assert_eq!(trail.requests, trail_of([hooks, rows].concat()).requests);
    }
}
