//! The shell commands of a session: which of them matter, and the latest result of each.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::event::Timestamp;
use crate::model::changes::Fingerprint;
use crate::model::check::{Check, in_folder};
use crate::text::script::{self, SimpleCommand};

const MOST_COMMANDS: usize = 30;
/// A hook and a transcript that tell of one end differ in its time by less than this.
const SAME_END: Duration = Duration::from_secs(2);
/// The exit codes with which shells report SIGHUP, SIGINT, SIGKILL and SIGTERM.
const SIGNALLED: [i32; 4] = [129, 130, 137, 143];

/// Programs that change nothing, unless their output is sent to a file.
const LOOKING: &str = "[ awk cat cd cut date df diff du echo false file find grep head jq less ls \
    nl printf ps pwd rg sed sleep sort stat tail test tr tree true type uniq wc which";
const LOOKING_WITH_GIT: &str = "blame branch diff grep log ls-files rev-parse show status";
/// With one of these flags, a program that otherwise only looks changes files.
const CHANGING_FLAGS: [(&str, &str); 4] = [
    ("sed", "-i"),
    ("sed", "--in-place"),
    ("find", "-delete"),
    ("find", "-exec"),
];

/// Programs that test, build or lint whatever their arguments are.
const CHECKING: &str = "bats ctest eslint flake8 jest mocha mypy ninja nox phpunit pylint pyright \
    pytest rspec rubocop shellcheck tox tsc unittest vitest";
/// Programs that do so with one of [`CHECKING_WORDS`] among their first arguments.
const BUILD_TOOLS: &str = "bazel biome bun cabal cargo cmake composer dart deno dotnet flutter go \
    gradle gradlew just make meson mix mvn mvnw node npm playwright pnpm rails rake ruff sbt stack \
    swift task yarn zig";
const CHECKING_WORDS: &str =
    "build check checks ci clippy compile lint nextest spec test tests typecheck verify vet";
/// Programs that run the one that is named next, and the words that may come between.
const LAUNCHERS: &str = "bash bundle bunx env exec hatch npx pipenv poetry python python3 run sh \
    time timeout uv uvx zsh";

fn is_among(word: &str, list: &str) -> bool {
    list.split(' ').any(|listed| listed == word)
}

/// Whether the script does more than look around, or call our own commands.
pub fn may_change_files(script: &str) -> bool {
    let commands = script::simple_commands(script);
    !commands.iter().all(only_looks)
}

fn only_looks(command: &SimpleCommand) -> bool {
    if command.writes_to_a_file() {
        return false;
    }

    let program = command.program();
    let arguments = command.arguments();
    let has_flag = |flag: &str| arguments.iter().any(|word| word.starts_with(flag));
    if CHANGING_FLAGS
        .iter()
        .any(|(name, flag)| *name == program && has_flag(flag))
    {
        return false;
    }

    match program {
        "" => true,
        "git" => git_verb(arguments).is_some_and(|verb| is_among(verb, LOOKING_WITH_GIT)),
        "handoff" => !arguments.iter().any(|word| word == "check"),
        _ => is_among(program, LOOKING),
    }
}

/// Whether the script tests, builds or lints, and its exit code is that of doing so.
///
/// In `pytest | tail` it is that of `tail`, which would make a failure look like a pass.
pub fn is_a_check(script: &str) -> bool {
    let commands = script::simple_commands(script);
    let is_harmless = |command: &SimpleCommand| checks(command) || only_looks(command);

    script::fails_with_any_command(script)
        && commands.last().is_some_and(checks)
        && commands.iter().all(is_harmless)
}

fn checks(command: &SimpleCommand) -> bool {
    let is_launcher = |word: &&str| {
        is_among(word, LAUNCHERS) || word.starts_with(|c: char| c == '-' || c.is_ascii_digit())
    };
    let mut words = command.names().skip_while(is_launcher);
    let Some(program) = words.next() else {
        return false;
    };
    let arguments: Vec<_> = words.collect();
    if arguments
        .iter()
        .any(|word| is_among(word, "--help --version --collect-only --list"))
    {
        return false;
    }

    let names_a_check = |word: &&str| {
        let mut parts = word.split([':', '-', '_', '.']);
        parts.any(|part| is_among(part, CHECKING_WORDS))
    };
    if is_among(program, BUILD_TOOLS) {
        let is_an_install = program == "npm" && arguments.first() == Some(&"ci");
        let verb = arguments
            .iter()
            .find(|word| !word.starts_with('+') && **word != "run");
        return !is_an_install && verb.map_or(program == "make", names_a_check);
    }
    // A project's own script, such as `./run-tests.sh`.
    is_among(program, CHECKING) || (program.contains('.') && names_a_check(&program))
}

fn git_verb(arguments: &[String]) -> Option<&str> {
    match arguments {
        [flag, _value, rest @ ..] if flag == "-C" || flag == "-c" => git_verb(rest),
        [flag, rest @ ..] if flag.starts_with('-') => git_verb(rest),
        _ => arguments.first().map(String::as_str),
    }
}

pub fn is_a_commit(script: &str) -> bool {
    let commits = |command: &SimpleCommand| {
        command.program() == "git" && git_verb(command.arguments()) == Some("commit")
    };
    script.contains("commit") && script::simple_commands(script).iter().any(commits)
}

/// Whether the output of a script that exits with 0 may still tell of a failure.
pub fn may_hide_a_failure(script: &str) -> bool {
    !is_a_check(script) && script::simple_commands(script).iter().any(checks)
}

/// What is known of the latest run of one command.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct CommandRecord {
    pub command: String,
    /// When it was last about to run.
    began: Option<Timestamp>,
    /// When it last ended, which the exit code and the output tell of.
    pub ended: Option<Timestamp>,
    /// When the host last refused to run it.
    refused: Option<Timestamp>,
    pub exit_code: Option<i32>,
    /// The end of what it printed, unless it is known to have gone well.
    pub output: String,
    /// The folder that it ran in, unless that is the project's top or is not known.
    pub dir: Option<String>,
    /// For a test or a build, how the files stood when a hook saw it end, and when that was.
    pub tree: Option<(Fingerprint, Timestamp)>,
}

impl CommandRecord {
    pub fn begin(&mut self, dir: Option<String>, time: Timestamp) {
        if Some(time) >= self.began {
            self.began = Some(time);
            self.dir = dir;
        }
    }

    /// The command as one would type it at the project's top.
    pub fn command_line(&self) -> String {
        in_folder(self.dir.as_deref(), &self.command)
    }

    /// It as a check that is yet to be compared, with the files that it ran on if those are known.
    pub fn as_a_check(&self) -> Option<(Check, Option<&Fingerprint>)> {
        // A test that a signal ended, as when the terminal closed, has not failed.
        let exit_code = self.exit_code.filter(|code| !SIGNALLED.contains(code))?;
        let ended = self.ended?;
        if !is_a_check(&self.command) {
            return None;
        }

        let mut check = Check::new(self.command_line(), exit_code, self.output.clone(), ended);
        check.seen = true;
        let tree = self
            .tree
            .as_ref()
            .filter(|(_, taken)| *taken >= ended.before(SAME_END));
        Some((check, tree.map(|(tree, _)| tree)))
    }

    pub fn end(&mut self, exit_code: Option<i32>, output: String, time: Timestamp) {
        // One end may be seen twice, by a hook that lacks the exit code and in the transcript.
        let is_of_the_last_run = Some(time) >= self.began;
        let is_news = if self.is_unfinished() || self.exit_code.is_none() {
            is_of_the_last_run || Some(time) >= self.ended
        } else {
            exit_code.is_some() && Some(time) >= self.ended
        };

        if is_news {
            self.ended = self.ended.max(Some(time));
            self.exit_code = exit_code;
            self.output = output;
        }
    }

    pub fn refuse(&mut self, time: Timestamp) {
        self.refused = self.refused.max(Some(time));
    }

    /// Whether it was begun again after the last end that was seen.
    pub fn is_unfinished(&self) -> bool {
        self.began > self.ended.max(self.refused)
    }

    pub fn has_failed(&self) -> bool {
        self.exit_code.is_some_and(|code| code != 0)
    }

    /// When it was last seen to run; `None` if it never did.
    pub fn time(&self) -> Option<Timestamp> {
        if self.is_unfinished() {
            return self.began;
        }
        self.ended
    }

    /// Failures are the last to give way, and before them tests and builds.
    pub fn importance(&self) -> (bool, bool, Option<Timestamp>) {
        (self.has_failed(), is_a_check(&self.command), self.time())
    }
}

/// The record of this command. If it is new, the least important may be dropped, which is said.
pub fn record_of<'a>(
    records: &'a mut Vec<CommandRecord>,
    command: String,
    has_dropped: &mut bool,
) -> &'a mut CommandRecord {
    if let Some(known) = records.iter().position(|it| it.command == command) {
        return &mut records[known];
    }

    if records.len() >= MOST_COMMANDS {
        let least = (0..records.len()).min_by_key(|at| records[*at].importance());
        records.remove(least.unwrap_or_default());
        *has_dropped = true;
    }
    records.push_mut(CommandRecord {
        command,
        ..CommandRecord::default()
    })
}
