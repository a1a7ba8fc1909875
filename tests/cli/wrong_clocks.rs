//! One wrong clock must not spoil what is written or asked afterwards.

use crate::support::{Project, field_of_each};

const DAY: i64 = 86_400_000_000;
/// 2024-10-04.
const TODAY: i64 = 20_000 * DAY;

fn on_day(project: &Project, day: i64) -> Project {
    project.with_env("HANDOFF_TEST_NOW", TODAY + day * DAY)
}

/// The feature `old` was written by a clock that was ten years ahead, and then `new` on day 0.
fn with_a_misdated_handoff() -> Project {
    let project = Project::new();
    on_day(&project, 3650).ok("write --feature old --task Old");
    on_day(&project, 0).ok("write --feature new --task New");
    project
}

fn features(project: &Project, arguments: &str) -> Vec<String> {
    field_of_each(&project.json(arguments), "feature")
}

#[test]
fn a_misdated_event_counts_as_written_with_the_next_one() {
    let project = on_day(&with_a_misdated_handoff(), 60);

    project.ok("resume").prints("New");
    project
        .ok("resume --feature old")
        .prints("a clock that runs ahead")
        .prints("New (60 days ago)");
    for reference in ["now", "30d"] {
        project
            .ok(&format!("feature list --at {reference}"))
            .prints("Old");
        project
            .ok(&format!("log --until {reference}"))
            .prints("Old");
    }
    project.ok("feature list --at 90d").omits("Old");

    project.ok("log --since 1h").omits("Old");
    project.ok("log --since 1h --type handoff").omits("Old");
    project.ok("log --since 90d").prints("Old");
}

#[test]
fn a_misdated_feature_is_not_on_top_and_falls_idle() {
    let project = on_day(&with_a_misdated_handoff(), 60);
    assert_eq!(features(&project, "feature list"), ["new", "old"]);
    assert_eq!(
        features(&project, "feature list --idle 30d"),
        ["new", "old"]
    );

    project.ok("write --feature new --task New");
    project.ok("feature close --idle 30d");
    assert_eq!(features(&project, "feature list"), ["new"]);
}

#[test]
fn stores_that_write_apart_after_a_wrong_clock_still_sort_by_time() {
    // The wrong clock's event is the last one that both stores know, or one before it.
    for days_of_shared_events in [[3650, 0], [0, 3650]] {
        let one = Project::new();
        let other = one.at("../other");
        let sync = |project: &Project| project.ok("sync --dir ../remote --yes");
        for day in days_of_shared_events {
            on_day(&one, day).ok("write --feature f --task Base");
        }
        sync(&one);
        sync(&other);

        on_day(&one, 1).ok("remember something");
        on_day(&one, 1).ok("write --feature f --task Earlier");
        on_day(&other, 2).ok("write --feature f --task Later");
        sync(&one);
        sync(&other);

        assert_eq!(other.json("resume --feature f")["task"], "Later");
    }
}

#[test]
fn no_date_spoils_the_ledger() {
    let years = [-5000, -55, -44, 276, 7975, 20_000];
    for year in years {
        let project = Project::new();
        let wrong = on_day(&project, year * 365);
        project.ok("write --feature f --task Before");
        wrong.ok("write --feature f --task During");
        for command in [
            "resume",
            "status",
            "log --since 1h",
            "feature list",
            "recall x",
        ] {
            wrong.ok(command);
        }
        project.ok("write --feature f --task After");

        project.ok("verify").prints("3 intact events");
        project.ok("sync --dir ../remote --yes");
        let other = project.at("../other");
        other.ok("sync --dir ../remote --yes");
        assert_eq!(other.json("resume --feature f")["task"], "After", "{year}");
    }
}
