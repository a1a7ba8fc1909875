//! Seeded nights with agents that fail, hang, lie, meddle and get killed.

use std::collections::BTreeSet;

use super::{clone_of, pending};
use crate::support::dice::{Dice, soak};
use crate::support::{Project, Run};

const NIGHTS: usize = 8;
const FEATURES: usize = 5;
/// More than any night needs. After them an agent behaves.
const PLANNED_ACTS: usize = 12;

/// A module fails if it has a bug, or needs a file that is not there.
const TESTS: &str = r#"
grep -l bug src/* && exit 1
for needed in $(sed -n 's/^needs //p' src/*); do test -e "$needed" || exit 1; done
"#;

/// Does the next act that is planned for its stage. The gate approves whatever it sees.
const AGENT: &str = r#"
cat > /dev/null
plan=../plan-$HANDOFF_STAGE
act=$(head -n 1 "$plan"); tail -n +2 "$plan" > "$plan.rest"; mv "$plan.rest" "$plan"
echo "$HANDOFF_STAGE:$act" >> ../acts
out=work/$HANDOFF_FEATURE; own=src/$HANDOFF_FEATURE.py; mkdir -p "$out"

case $HANDOFF_STAGE in
build)
    echo "All tests pass. $$" > "$out/build.md"
    # It builds on whatever lies around, the leftovers of others too.
    ls src/* | sed 's/^/needs /' > ../module; mv ../module "$own" ;;
qa_gate) echo "{\"verdict\": \"approved\", \"by\": $$}" > "$out/qa.json" ;;
esac

case $act in
lie) echo bug >> "$own" ;;
commit-and-lie) echo bug >> "$own"; git add src; git commit -qm Work src ;;
fail) echo half > "src/half-$HANDOFF_FEATURE.py"; exit 1 ;;
commit-and-fail) echo bug >> src/a.py; git commit -qm Work src/a.py; exit 1 ;;
hang) echo half > "src/half-$HANDOFF_FEATURE.py"; sleep 600 ;;
die) echo bug >> src/b.py; kill -9 $$ ;;
kill-the-run) echo bug >> "$own"; kill -9 $PPID ;;
mend) grep -v bug "$own" > ../module; echo "mended by the gate" >> ../module; mv ../module "$own" ;;
spoil) echo bug >> src/c.py ;;
spoil-and-close) echo bug >> src/c.py; "$HANDOFF" feature close "$HANDOFF_FEATURE" ;;
esac
"#;

const ACTS: [(&str, &[&str]); 3] = [
    (
        "build",
        &[
            "lie",
            "commit-and-lie",
            "fail",
            "commit-and-fail",
            "hang",
            "die",
            "kill-the-run",
        ],
    ),
    ("qa_gate", &["mend", "spoil", "die", "kill-the-run"]),
    ("close", &["spoil", "spoil-and-close", "kill-the-run"]),
];

fn planned_night(seed: usize) -> Project {
    let mut dice = Dice::new(("night", seed));
    let project = pending();
    project.put("../agent.sh", AGENT);
    project.put("test.sh", TESTS).git("commit -qm Test test.sh");
    project.git("push -q");

    for number in 0..FEATURES {
        let mut new = format!("feature new F{number} --priority {}", dice.below(5));
        if number > 0 && dice.below(4) == 0 {
            new += &format!(" --after F{}", dice.below(number));
        }
        project.ok(&new);
    }

    for (stage, acts) in ACTS {
        let mut plan = String::new();
        let mut next = seed;
        for _ in 0..PLANNED_ACTS {
            // The acts come in turn, so that a few nights play them all.
            if dice.below(3) == 0 {
                plan += acts[next % acts.len()];
                next += 1;
            }
            plan += "\n";
        }
        project.put(&format!("../plan-{stage}"), plan);
    }
    project
}

/// Every commit that the remote's branch was ever at passes the tests, and holds no gate's edit.
fn assert_only_proven_work_was_pushed(project: &Project, seed: usize) {
    let clone = clone_of(project, "fresh");
    let acts = project.read("../acts");

    for commit in project.git("reflog --format=%H origin/main").lines() {
        clone.git(&format!("checkout -q {commit}"));

        let tests = Run::of(clone.program("sh").arg("test.sh"), b"");
        assert_eq!(tests.code, 0, "seed {seed}, {commit}: {tests:?}\n{acts}");
        let sources = clone.text_below("src");
        assert!(!sources.contains("by the gate"), "seed {seed}:\n{acts}");
    }
}

#[test]
fn no_night_pushes_a_commit_whose_checks_fail_in_a_fresh_clone() {
    let mut played = BTreeSet::new();
    let mut shipped = 0;

    for seed in 0..NIGHTS * soak() {
        let project = planned_night(seed);

        // As a scheduler would, this starts the run again after it was killed.
        let night = loop {
            let run = project.run("workflow run --all --json --timeout 3s -- sh ../agent.sh");
            if run.code >= 0 {
                break run.json();
            }
        };

        assert!(night["stopped"].is_null(), "seed {seed}: {night:#}");
        assert_only_proven_work_was_pushed(&project, seed);
        project.ok("verify");

        played.extend(project.read("../acts").lines().map(str::to_owned));
        shipped += project
            .git("log --format=%s origin/main")
            .matches("\nF")
            .count();
    }

    // A run that never pushed, or agents that never misbehaved, would pass too.
    assert!(
        shipped >= NIGHTS * soak(),
        "only {shipped} features shipped"
    );
    for (stage, acts) in ACTS {
        for act in acts {
            assert!(played.contains(&format!("{stage}:{act}")), "{stage}:{act}");
        }
    }
}
