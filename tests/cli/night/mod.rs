//! Workflows as they run unattended: only work that is proven ships.

mod backlog_run;
mod checks;
mod dispatches;
mod leftovers;
mod prompts;
mod reviews;
mod shipping;
mod simulation;

use crate::support::{Project, Run};
use crate::workflow::WORKFLOW;

const STAGES: &str = "\
writable: [work/]
product: '*'
stages:
  - name: build
    owner: coder
    input: [README.md]
    output: [work/<feature_id>/build.md]
  - name: qa_gate
    owner: qa
    checks: [[sh, test.sh]]
    output: [work/<feature_id>/qa.json]
  - name: close
    owner: leader
";

const TESTS: &str = r#"
if grep -l bug src/*; then echo "a test failed"; exit 3; fi
"#;

/// Writes its output, and approves. Then it runs what `ON_<stage>` holds.
const AGENT: &str = r#"
cat > "../prompt-$HANDOFF_STAGE"
mkdir -p "work/$HANDOFF_FEATURE"
verdict="work/$HANDOFF_FEATURE/qa.json"
case $HANDOFF_STAGE in
    build) echo "Built by $$." > "work/$HANDOFF_FEATURE/build.md" ;;
    qa_gate) echo "{\"verdict\": \"approved\", \"by\": $$}" > "$verdict" ;;
esac
eval "eval \"\${ON_$HANDOFF_STAGE:-}\""
"#;

/// A repository that is pushed to a remote, with a workflow that `settings` are added to, and with
/// the feature F in its backlog.
fn with_settings(settings: &str) -> Project {
    let project = Project::with_git().with_env("HANDOFF", env!("CARGO_BIN_EXE_handoff"));
    project.add_origin();
    project
        .put(WORKFLOW, format!("{settings}\n{STAGES}"))
        .put(".gitignore", ".claude/\n.tmp/\n")
        .put("test.sh", TESTS)
        .put("../agent.sh", AGENT);
    for name in ["a", "b", "c"] {
        project.put(&format!("src/{name}.py"), format!("{name} = 1\n"));
    }
    project.commit("Add the workflow");
    project.git("push -qu origin main");

    project.ok("feature new F --title First");
    project
}

pub fn pending() -> Project {
    with_settings("")
}

fn started() -> Project {
    let project = pending();
    project.ok("feature start F");
    project
}

/// The same project, in which the agent of a stage also runs this shell code.
pub fn on(project: &Project, stage: &str, code: &str) -> Project {
    project.with_env(&format!("ON_{stage}"), code)
}

pub fn run(project: &Project, flags: &str) -> Run {
    project.run(&format!("workflow run {flags} -- sh ../agent.sh"))
}

/// Does F's build by hand, and starts its gate with an approval in place.
fn reach_the_gate(project: &Project) {
    project.ok("stage start build");
    let count = project.events().len();
    project.put("work/F/build.md", format!("Built at event {count}.\n"));
    project.ok("stage finish build");

    project.ok("stage start qa_gate");
    let verdict = format!(r#"{{"verdict": "approved", "at": {count}}}"#);
    project.put("work/F/qa.json", verdict);
}

fn pushed(project: &Project, path: &str) -> String {
    project.git(&format!("--git-dir ../remote.git show main:{path}"))
}

#[track_caller]
fn assert_nothing_was_pushed(project: &Project) {
    let subject = project.git("--git-dir ../remote.git log -1 --format=%s main");
    assert_eq!(subject, "Add the workflow\n");
}

fn clone_of(project: &Project, name: &str) -> Project {
    project.git(&format!("clone -q ../remote.git ../{name}"));
    project.at(&format!("../{name}"))
}

/// The first command in backticks that starts so.
#[track_caller]
fn command_in(text: &str, start: &str) -> String {
    let found = text.split('`').find(|part| part.starts_with(start));
    let command = found.unwrap_or_else(|| panic!("no `{start}` in:\n{text}"));
    command.split_once(' ').unwrap().1.to_owned()
}
