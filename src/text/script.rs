//! Reading what an agent gives its shell: the commands in it, and our own among them.

const OPERATORS: [&str; 5] = [";", "&", "|", "(", ")"];
const SHELLS: [&str; 3] = ["sh", "bash", "zsh"];
/// Enough for the longest that we look for, which is `dispatch claim ID`.
const KEPT_WORDS: usize = 3;

/// Redirections that hold an operator's sign, or that write to no file.
const HARMLESS_REDIRECTIONS: [&str; 8] = [
    "2>&1",
    "1>&2",
    ">&2",
    "&>/dev/null",
    "2>/dev/null",
    "2> /dev/null",
    ">/dev/null",
    "> /dev/null",
];

/// A program and its arguments, without the variables that are set before it.
pub struct SimpleCommand(Vec<String>);

impl SimpleCommand {
    /// The program's name, without its folder; empty if only variables are set.
    pub fn program(&self) -> &str {
        self.names().next().unwrap_or_default()
    }

    pub fn arguments(&self) -> &[String] {
        self.0.get(1..).unwrap_or_default()
    }

    /// Every word, with only the last part of those that are paths.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.0.iter().filter_map(|word| word.rsplit('/').next())
    }

    pub fn writes_to_a_file(&self) -> bool {
        self.0.iter().any(|word| word.contains('>'))
    }
}

pub fn simple_commands(script: &str) -> Vec<SimpleCommand> {
    let words = words_of(&without_harmless_redirections(script));

    let mut commands = Vec::new();
    for command in words.split(|word| OPERATORS.contains(&word.as_str())) {
        if !command.is_empty() {
            let words = command.iter().skip_while(|word| word.contains('='));
            commands.push(SimpleCommand(words.cloned().collect()));
        }
    }
    commands
}

/// Whether the script's commands are joined by `&&` alone, so that it fails if any of them does.
pub fn fails_with_any_command(script: &str) -> bool {
    let script = without_harmless_redirections(script.trim()).replace("&&", " ");
    let words = words_of(&script);
    !words
        .iter()
        .any(|word| ["|", ";", "&"].contains(&word.as_str()))
}

fn without_harmless_redirections(script: &str) -> String {
    let mut script = script.to_owned();
    if script.contains('>') {
        for redirection in HARMLESS_REDIRECTIONS {
            script = script.replace(redirection, " ");
        }
    }
    script
}

/// The first words after `handoff`, without the global flags that may come before them.
pub struct OurCommand(Vec<String>);

impl OurCommand {
    pub fn starts_with(&self, words: &[&str]) -> bool {
        self.0
            .get(..words.len())
            .is_some_and(|start| start == words)
    }

    /// The dispatch that it claims, if it is `dispatch claim`.
    pub fn claimed_dispatch(&self) -> Option<&str> {
        if !self.starts_with(&["dispatch", "claim"]) {
            return None;
        }
        self.0.get(2).map(String::as_str)
    }
}

pub fn our_commands(script: &str) -> Vec<OurCommand> {
    // This runs before every shell command, and nearly none is ours.
    if !script.contains("handoff") {
        return Vec::new();
    }

    let words = words_of(script);
    let simple_commands = words.split(|word| OPERATORS.contains(&word.as_str()));
    simple_commands.flat_map(ours_in).collect()
}

/// The script's words, with each operator and each line end as a word of its own.
fn words_of(script: &str) -> Vec<String> {
    // This also puts spaces into quoted text, of which only the first words matter here.
    let mut spaced = script.replace("\\\n", " ");
    for operator in OPERATORS {
        spaced = spaced.replace(operator, &format!(" {operator} "));
    }
    let spaced = spaced.replace('\n', "\n; ");

    // A here-document may hold a lone quote, which must not hide the lines after it.
    shlex::split(&spaced).unwrap_or_else(|| spaced.lines().flat_map(shlex::Shlex::new).collect())
}

fn ours_in(command: &[String]) -> Vec<OurCommand> {
    let is_prefix = |word: &&String| word.contains('=') || *word == "env";
    let mut words = command.iter().skip_while(is_prefix);
    let Some(path) = words.next() else {
        return Vec::new();
    };

    let program = path.rsplit('/').next().unwrap_or(path);
    if SHELLS.contains(&program) {
        let script = words.find(|word| !word.starts_with('-'));
        return script.map(|it| our_commands(it)).unwrap_or_default();
    }
    // A Windows path has lost its backslashes by now, unless it was quoted.
    if program == "handoff" || program.ends_with("handoff.exe") {
        return vec![without_flags(words)];
    }
    Vec::new()
}

fn without_flags<'a>(mut words: impl Iterator<Item = &'a String>) -> OurCommand {
    let mut plain = Vec::new();

    while plain.len() < KEPT_WORDS
        && let Some(word) = words.next()
    {
        if !word.starts_with('-') {
            plain.push(word.clone());
        } else if word != "--json" && !word.contains('=') {
            // Every other global flag takes a value.
            words.next();
        }
    }
    OurCommand(plain)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn found_in(script: &str) -> Vec<String> {
        let commands = our_commands(script);
        commands.iter().map(|ours| ours.0.join(" ")).collect()
    }

    #[test]
    fn our_commands_are_found_wherever_a_shell_would_run_them() {
        let scripts = [
            "handoff dispatch claim d1",
            "cd app&&handoff --json dispatch claim d1;ls",
            "A=1 env /usr/bin/handoff --actor 'Ann Lee' dispatch claim d1",
            "bash -lc 'ls; handoff dispatch claim \"d1\"'",
            "cat <<END\ndon't\nEND\nhandoff dispatch claim d1",
            "ls # list\nhandoff \\\n  dispatch claim d1",
            r"C:\tools\handoff.exe dispatch claim d1",
        ];

        for script in scripts {
            assert_eq!(found_in(script), ["dispatch claim d1"], "{script}");
        }
    }

    #[test]
    fn text_that_only_mentions_a_command_is_not_one() {
        let scripts = [
            "echo handoff write",
            "git commit -m 'done; handoff write next'",
            "ls # then; handoff write",
            "cat handoff.md",
        ];

        for script in scripts {
            assert_eq!(found_in(script), [""; 0], "{script}");
        }
    }
}
