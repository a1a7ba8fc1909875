//! Tells what a shell script does: only looks around, changes files, runs a check, or commits.

use crate::text::script::{self, SimpleCommand};

/// Programs that change nothing, unless their output is sent to a file.
const LOOKING: &str = "[ awk cat cd cut date df diff du echo false file find grep head jq less ls \
    nl printf ps pwd rg sed sleep sort stat tail test tr tree true type uniq wc which";
const LOOKING_WITH_GIT: &str = "blame branch diff grep log ls-files rev-parse show status";
/// With one of these flags, a program that otherwise only looks changes files.
const CHANGING_FLAGS: [(&str, &str); 6] = [
    ("sed", "--in-place"),
    ("sort", "--output"),
    ("awk", "-i"),
    ("find", "-delete"),
    ("find", "-exec"),
    ("find", "-fprint"),
];
/// The same for a flag of one letter, which may follow others in one word, as in `sed -Ei`. Last come
/// the letters of the program's flags that take no value, since only those can stand before it.
const CHANGING_LETTERS: [(&str, char, &str); 2] =
    [("sed", 'i', "nrsuzE"), ("sort", 'o', "bdfghinrsuzMRV")];

/// Programs that test, build or lint whatever their arguments are.
const CHECKING: &str = "bats ctest eslint flake8 jest mocha mypy ninja nox phpunit pylint pyright \
    pytest rspec rubocop shellcheck tox tsc unittest vitest";
/// Programs that do so with one of [`CHECKING_WORDS`] among their first arguments.
const BUILD_TOOLS: &str = "bazel biome bun cabal cargo cmake composer dart deno dotnet flutter go \
    gradle gradlew just make meson mix mvn mvnw node npm playwright pnpm rails rake ruff sbt stack \
    swift task yarn zig";
const CHECKING_WORDS: &str =
    "build check checks ci clippy compile lint nextest spec test tests typecheck verify vet";
/// With one of these flags, such a program only prints something and checks nothing.
const LISTING_FLAGS: &str = "--help --version --collect-only --list";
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
    if arguments.iter().any(|word| makes_it_write(program, word)) {
        return false;
    }

    match program {
        "" => true,
        "git" => git_verb(arguments).is_some_and(|verb| is_among(verb, LOOKING_WITH_GIT)),
        "handoff" => !arguments.iter().any(|word| word == "check"),
        _ => is_among(program, LOOKING),
    }
}

/// Whether this argument makes a program that otherwise only looks change a file.
fn makes_it_write(program: &str, argument: &str) -> bool {
    for (name, flag) in CHANGING_FLAGS {
        if name == program && argument.starts_with(flag) {
            return true;
        }
    }

    let Some(letters) = argument.strip_prefix('-') else {
        return false;
    };
    for (name, letter, plain_letters) in CHANGING_LETTERS {
        let rest = letters.trim_start_matches(|it| plain_letters.contains(it));
        if name == program && rest.starts_with(letter) {
            return true;
        }
    }
    false
}

/// Whether the script tests, builds or lints, and its exit code is that of doing so.
///
/// In `pytest | tail` it is that of `tail`, which would make a failure look like a pass.
pub fn is_a_check(script: &str) -> bool {
    let commands = script::simple_commands(script);
    let is_harmless = |command: &SimpleCommand| runs_a_check(command) || only_looks(command);

    script::fails_with_any_command(script)
        && commands.last().is_some_and(runs_a_check)
        && commands.iter().all(is_harmless)
}

/// Whether the command tests, builds or lints.
fn runs_a_check(command: &SimpleCommand) -> bool {
    let is_launcher = |word: &&str| {
        is_among(word, LAUNCHERS) || word.starts_with(|c: char| c == '-' || c.is_ascii_digit())
    };
    let mut words = command.names().skip_while(is_launcher);
    let Some(program) = words.next() else {
        return false;
    };
    let arguments: Vec<_> = words.collect();
    if arguments.iter().any(|word| is_among(word, LISTING_FLAGS)) {
        return false;
    }

    let names_a_check = |word: &&str| {
        let mut parts = word.split([':', '-', '_', '.']);
        parts.any(|part| is_among(part, CHECKING_WORDS))
    };
    if is_among(program, BUILD_TOOLS) {
        // `npm ci` installs packages.
        if program == "npm" && arguments.first() == Some(&"ci") {
            return false;
        }

        // The verb may follow `run`, or a toolchain such as `+nightly`. A bare `make` builds.
        let verb = arguments
            .iter()
            .find(|word| !word.starts_with('+') && **word != "run");
        return match verb {
            Some(verb) => names_a_check(verb),
            None => program == "make",
        };
    }

    // A project may have a script of its own, such as `./run-tests.sh`.
    let is_a_checking_script = program.contains('.') && names_a_check(&program);
    is_among(program, CHECKING) || is_a_checking_script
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
    !is_a_check(script) && script::simple_commands(script).iter().any(runs_a_check)
}
