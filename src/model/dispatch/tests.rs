//! Each rule of dispatches: given events, when a command, then events or an error.

use super::amend::{Amendment, amended};
use super::decide::{self, Claimant, Verifier};
use super::returns::{self, AgentReport, Overlapping, ReturnEvidence, Returned};
use super::terms::{self, Defaults, ReadingEvidence, TermsEvidence};
use super::{DispatchCreated, DispatchReturned, DispatchState, Manifest, Record, Terms};
use crate::error::Result;
use crate::event::{Hash, Timestamp};
use crate::model::changes::Baseline;
use crate::model::guard::{Access, Target};
use crate::model::messages::{Message, Messages};
use crate::model::testing::Given;
use crate::model::{Draft, clash, dispatch};

/// The worktree of the events that [`Given`] records, whose headers name none.
const HERE: &str = "";

fn strings(texts: &[&str]) -> Vec<String> {
    texts.iter().map(|text| text.to_string()).collect()
}

#[track_caller]
fn cause<T>(result: Result<T>) -> String {
    match result {
        Ok(_) => panic!("it was not refused"),
        Err(error) => error.cause().to_owned(),
    }
}

fn manifest(must_read: &[&str]) -> Manifest {
    let mut manifest = Manifest {
        agent: "bug-hunter".to_owned(),
        task: "Fix it".to_owned(),
        success_criteria: "Tests pass".to_owned(),
        token_budget: Some(100),
        skills: Some(Vec::new()),
        ..Manifest::default()
    };
    manifest.files.must_read = Some(strings(must_read));
    manifest.files.reference_only = strings(&["api.md"]);
    manifest.files.must_not_touch = strings(&["db/"]);
    manifest
}

fn terms_of(manifest: Manifest) -> Terms {
    let role_context = "context-<dispatch_id>.md".to_owned();
    terms::decide_terms(manifest, role_context, TermsEvidence::default())
}

fn evidence(changed: &[&str]) -> ReturnEvidence {
    ReturnEvidence {
        checks: Vec::new(),
        terms: terms_of(manifest(&["a.rs"])),
        changed: strings(changed),
        outputs: Vec::new(),
        overlapping: Vec::new(),
        earlier_violations: Vec::new(),
    }
}

/// One dispatch, which is to read `a.rs`.
struct Scene {
    given: Given,
    id: String,
}

impl Scene {
    fn new() -> Self {
        let body = DispatchCreated {
            terms: terms_of(manifest(&["a.rs"])),
            baseline: Baseline::default(),
            since: Timestamp::from_micros(100),
        };

        let mut given = Given::default();
        let created = given.record(Draft::new(Some("F"), &body));
        let id = dispatch::id_of(created.hash());
        Self { given, id }
    }

    fn record(&self) -> Record {
        dispatch::require(&self.given.state, &self.id).unwrap()
    }

    fn state(&self) -> DispatchState {
        self.record().summary.state
    }

    fn claim(&self, claimant: Claimant) -> Result<Draft> {
        decide::decide_claim(&self.record(), claimant, None, Timestamp::default())
    }

    fn take_back(&self, declared: &[&str], evidence: ReturnEvidence) -> Result<Draft> {
        let report = AgentReport {
            files: strings(declared),
            verification: "Tests pass".to_owned(),
        };
        returns::decide_return(&self.given.state, &self.record(), report, evidence)
    }

    fn returned(&self, declared: &[&str], evidence: ReturnEvidence) -> DispatchReturned {
        serde_json::from_str(&self.take_back(declared, evidence).unwrap().body).unwrap()
    }

    fn verify(&self, verdict: &str) -> Result<Draft> {
        let messages = &mut Messages::default();
        decide::decide_verify(
            &self.record(),
            verdict,
            None,
            &Verifier::default(),
            messages,
        )
    }

    fn cancel(&self) -> Result<Draft> {
        decide::decide_cancel(&self.record(), "", None)
    }

    /// Records the event that the command decides on.
    fn then(&mut self, command: impl FnOnce(&Self) -> Result<Draft>) {
        let draft = command(self).unwrap();
        self.given.record(draft);
    }

    fn in_state(state: DispatchState) -> Self {
        let mut scene = Self::new();
        let clean = |scene: &Self| scene.take_back(&[], evidence(&[]));

        match state {
            DispatchState::Open => {}
            DispatchState::Claimed => scene.then(|scene| scene.claim(Claimant::default())),
            DispatchState::Returned => scene.then(clean),
            DispatchState::Violated => {
                scene.then(|scene| scene.take_back(&[], evidence(&["db/x"])));
            }
            DispatchState::Cancelled => scene.then(Self::cancel),
            DispatchState::Verified => {
                scene.then(clean);
                scene.then(|scene| scene.verify("pass"));
            }
            DispatchState::Rejected => {
                scene.then(clean);
                scene.then(|scene| scene.verify("no"));
            }
        }

        assert_eq!(scene.state(), state);
        scene
    }
}

#[test]
fn each_state_allows_its_own_commands() {
    for (state, expected) in [
        (DispatchState::Open, "claim amend cancel return"),
        (DispatchState::Claimed, "claim amend cancel return"),
        (DispatchState::Returned, "return approve reject"),
        (DispatchState::Violated, "amend cancel return reject"),
        (DispatchState::Verified, "approve reject"),
        (DispatchState::Rejected, "cancel return approve reject"),
        (DispatchState::Cancelled, ""),
    ] {
        let scene = Scene::in_state(state);
        let commands = [
            ("claim", scene.claim(Claimant::default())),
            (
                "amend",
                decide::decide_amend(&scene.record(), Terms::default()),
            ),
            ("cancel", scene.cancel()),
            ("return", scene.take_back(&[], evidence(&[]))),
            ("approve", scene.verify("approved")),
            ("reject", scene.verify("rejected")),
        ];

        let allowed = commands.iter().filter(|(_, decision)| decision.is_ok());
        let allowed: Vec<_> = allowed.map(|(name, _)| *name).collect();
        assert_eq!(allowed.join(" "), expected, "{state:?}");
    }
}

#[test]
fn a_claimed_dispatch_is_refused_to_another_agent() {
    let first = Claimant {
        worktree: HERE,
        actor: Some("tester"),
        session: Some("s"),
        agent_id: Some("a"),
    };
    let mut scene = Scene::new();
    scene.given.session = first.session;
    scene.then(|scene| scene.claim(first));

    assert!(scene.claim(first).is_ok());
    assert!(scene.claim(Claimant::default()).is_ok());

    let other = Some("other");
    for second in [
        Claimant {
            actor: other,
            ..first
        },
        Claimant {
            session: other,
            ..first
        },
        Claimant {
            agent_id: other,
            ..first
        },
    ] {
        assert!(cause(scene.claim(second)).ends_with("was claimed by another agent"));
    }
}

#[test]
fn only_an_open_or_hook_bound_dispatch_moves_to_another_worktree() {
    let moved = Claimant {
        worktree: "elsewhere",
        ..Claimant::default()
    };

    let mut scene = Scene::new();
    assert!(decide::needs_baseline(&scene.record(), moved));
    assert!(!decide::needs_baseline(
        &scene.record(),
        Claimant::default()
    ));
    assert!(scene.claim(moved).is_ok());

    scene.then(|scene| scene.claim(Claimant::default()));
    assert!(scene.claim(moved).is_err());

    let by_hook = Claimant {
        agent_id: Some("a"),
        ..Claimant::default()
    };
    scene.then(|scene| scene.claim(by_hook));
    assert!(scene.claim(moved).is_ok());
}

#[test]
fn of_two_claims_that_cross_the_first_counts() {
    let mut scene = Scene::new();
    let claim = scene.claim(Claimant::default()).unwrap();

    for session in ["first", "second"] {
        scene.given.session = Some(session);
        scene.given.record(claim.clone());
    }

    assert_eq!(scene.record().session.as_deref(), Some("first"));
    assert_eq!(clash::all(&scene.given.state, Some("F")).len(), 1);
}

#[test]
fn a_rejection_leaves_a_violation_in_sight() {
    let mut scene = Scene::in_state(DispatchState::Violated);
    scene.then(|scene| scene.verify("rejected"));
    assert_eq!(dispatch::violated(&scene.given.state, None).len(), 1);

    scene.then(|scene| scene.take_back(&[], evidence(&[])));
    assert!(dispatch::violated(&scene.given.state, None).is_empty());
}

#[test]
fn a_return_is_compared_with_what_changed() {
    let changed = evidence(&["a.rs", "api.md", "db/x", "new.rs"]);
    let body = Scene::new().returned(&["a.rs", "idle.rs"], changed);
    let returned = Returned::new(Hash::default(), body, &manifest(&["a.rs"]));

    assert!(!returned.ok);
    assert_eq!(returned.violations, ["api.md", "db/x"]);
    assert_eq!(returned.undeclared, ["api.md", "db/x", "new.rs"]);
    assert_eq!(returned.unchanged, ["idle.rs"]);
}

#[test]
fn a_change_belongs_to_the_dispatch_that_answers_for_it() {
    let with_others = || {
        let mut found = evidence(&["db/given", "db/said", "db/stray", "db/theirs-protected"]);

        let mut other = manifest(&["db/given", "db/theirs-protected"]);
        other.files.must_not_touch = strings(&["db/theirs-protected"]);
        found.overlapping = vec![
            Overlapping::Unreturned {
                terms: Box::new(terms_of(other)),
                was_claimed: false,
            },
            Overlapping::Returned(Box::new(DispatchReturned {
                files: strings(&["db/said"]),
                ..DispatchReturned::default()
            })),
        ];
        found
    };
    let scene = Scene::new();

    let silent = scene.returned(&[], with_others());
    assert_eq!(silent.changed, ["db/stray", "db/theirs-protected"]);

    let admitted = scene.returned(&["db/said"], with_others());
    assert!(admitted.violations.contains(&"db/said".to_owned()));

    let mut found_before = with_others();
    found_before.earlier_violations = strings(&["db/given"]);
    let again = scene.returned(&[], found_before);
    assert!(again.violations.contains(&"db/given".to_owned()));
}

#[test]
fn the_guard_allows_what_is_listed_and_what_the_agent_made() {
    let scene = Scene::new();
    let guard = dispatch::guard(&scene.given.state, &scene.id).unwrap();
    let allows = |access, path: &str, born| {
        let born = || Some(Timestamp::from_micros(born));
        guard
            .refusal(access, &Target::inside(path), "", born)
            .is_none()
    };

    assert!(allows(Access::Read, "api.md", 0));
    assert!(!allows(Access::Write, "api.md", 0));
    assert!(allows(Access::Write, "b.rs", 0));
    assert!(!allows(Access::Read, "b.rs", 99));
    assert!(allows(Access::Read, "b.rs", 100));
    assert!(!allows(Access::Read, "db/x", 100));
    assert!(allows(Access::Read, &format!("context-{}.md", scene.id), 0));
    assert!(allows(Access::Read, ".claude/agents/bug-hunter.md", 0));
    assert!(!allows(Access::Read, "src/agents/bug-hunter.md", 0));
}

#[test]
fn a_protected_symlink_protects_its_target() {
    let mut found = TermsEvidence::default();
    found
        .real_paths
        .insert("db/".to_owned(), "storage".to_owned());

    let terms = terms::decide_terms(manifest(&[]), String::new(), found);
    assert_eq!(terms.allowance.writes.denied, ["db", "storage", "api.md"]);
}

#[test]
fn defaults_fill_only_what_the_manifest_leaves_out() {
    let defaults = || Defaults {
        token_budget: Some(7),
        skills: strings(&["a", "b", "c", "d", "e", "f", "g"]),
    };

    let mut given = manifest(&[]);
    given.skills = Some(strings(&["x, y"]));
    terms::apply_defaults(&mut given, defaults()).unwrap();
    assert_eq!(given.token_budget, Some(100));
    assert_eq!(given.skills(), ["x", "y"]);

    let mut bare = manifest(&[]);
    bare.token_budget = None;
    bare.skills = None;
    terms::apply_defaults(&mut bare, defaults()).unwrap();
    assert_eq!(bare.token_budget, Some(7));
    assert_eq!(bare.skills().len(), 6);

    bare.token_budget = None;
    terms::apply_defaults(&mut bare, Defaults::default()).unwrap();
    assert_eq!(bare.token_budget, Some(40_000));

    bare.success_criteria.clear();
    let refused = terms::apply_defaults(&mut bare, Defaults::default());
    assert_eq!(cause(refused), "the manifest has no success criteria");
}

#[test]
fn a_reading_list_must_exist_and_fit_its_budget() {
    let check = |tokens| {
        let mut found = ReadingEvidence::default();
        found.reading_list.insert("a.rs".to_owned(), tokens);
        found.reading_list.insert("api.md".to_owned(), Some(40));
        terms::check_reading_list(&manifest(&["a.rs"]), &found, &mut Messages::default())
    };

    assert_eq!(check(Some(60)).unwrap(), 100);
    assert!(cause(check(Some(61))).ends_with("the largest files are a.rs (61), api.md (40)"));
    assert_eq!(cause(check(None)), "the must-read a.rs cannot be found");
}

#[test]
fn an_absent_reference_is_a_warning_and_a_list_given_as_one_path_is_refused() {
    let mut manifest = manifest(&[]);
    let mut found = ReadingEvidence::default();
    found.absent.extend(strings(&["api.md", "a,b"]));

    let mut messages = Messages::default();
    terms::check_reading_list(&manifest, &found, &mut messages).unwrap();
    let warning = Message::Warning("the reference api.md does not exist".to_owned());
    assert_eq!(messages.into_vec(), [warning]);

    manifest.files.must_not_touch = strings(&["a,b"]);
    let refused = terms::check_reading_list(&manifest, &found, &mut Messages::default());
    assert!(cause(refused).starts_with("`a,b` is taken as one path"));
}

#[test]
fn allowing_a_write_frees_a_path_or_makes_an_exception() {
    let allow = |path| {
        let amendment = Amendment {
            allow_write: strings(&[path]),
            ..Amendment::default()
        };
        amended(&manifest(&["a.rs"]), &amendment).map(|manifest| manifest.files)
    };

    assert!(allow("db").unwrap().must_not_touch.is_empty());

    let exception = allow("db/seed.sql").unwrap();
    assert_eq!(exception.must_not_touch, ["db/"]);
    assert_eq!(exception.may_write, ["db/seed.sql"]);

    let reference = allow("api.md").unwrap();
    assert!(reference.reference_only.is_empty());
    assert_eq!(reference.must_read.unwrap(), ["a.rs", "api.md"]);

    assert_eq!(cause(allow("a.rs")), "that changes nothing in the manifest");
}

#[test]
fn an_amendment_keeps_the_rules_of_a_new_manifest() {
    let amendment = Amendment {
        skills: strings(&["a", "b", "c", "d", "e", "f", "g"]),
        ..Amendment::default()
    };

    let refused = amended(&manifest(&[]), &amendment);
    assert!(cause(refused).ends_with("over the limit of six"));
}

#[test]
fn many_paths_are_matched_against_globs_without_compiling_them_again() {
    let mut manifest = manifest(&[]);
    manifest.files.must_not_touch = (0..10).map(|n| format!("*.{{lock,key}}{n}")).collect();

    let mut found = evidence(&[]);
    found.terms = terms_of(manifest);
    found.changed = (0..10_000).map(|n| format!("src/{n}.rs")).collect();

    // This takes a fraction of a second, and many times the limit with a compilation for each path.
    let start = std::time::Instant::now();
    let returned = Scene::new().returned(&["*.{rs,py}"], found);
    assert!(returned.violations.is_empty());
    assert!(start.elapsed().as_secs() < 5, "{:?}", start.elapsed());
}
