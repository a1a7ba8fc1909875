//! The plugins in this repository, which must say what `setup --user` does.

use std::fs;
use std::path::Path;

use serde_json::Value;

use super::home;
#[cfg(unix)]
use crate::support::{Project, Run};

fn plugin_file(host: &str, path: &str) -> String {
    let plugins = Path::new(env!("CARGO_MANIFEST_DIR")).join("plugins");
    fs::read_to_string(plugins.join(host).join(path)).unwrap()
}

fn plugin_hooks(host: &str) -> Value {
    let mut file: Value = serde_json::from_str(&plugin_file(host, "hooks/hooks.json")).unwrap();
    file["hooks"].take()
}

#[test]
fn a_plugin_has_the_hooks_and_the_skill_that_setup_gives() {
    for (host, settings) in [
        ("claude", "settings.json"),
        ("gemini", "settings.json"),
        ("codex", "hooks.json"),
    ] {
        let home = home();
        home.ok(&format!("setup --user {host}"));
        let mut expected = home.read_json(&format!(".{host}/{settings}"))["hooks"].take();

        let mut found = plugin_hooks(host);
        for (event, groups) in found.as_object_mut().unwrap() {
            let command = groups[0]["hooks"][0]["command"].take();
            assert!(
                command
                    .as_str()
                    .unwrap()
                    .contains(&format!("handoff hook {host} --plugin"))
            );
            expected[event][0]["hooks"][0]["command"].take();
        }
        assert_eq!(found, expected, "{host}");

        let skill = home.read(&format!(".{host}/skills/handoff/SKILL.md"));
        let lines: Vec<_> = skill
            .lines()
            .filter(|line| !line.starts_with("<!--"))
            .collect();
        assert_eq!(
            plugin_file(host, "skills/handoff/SKILL.md")
                .lines()
                .collect::<Vec<_>>(),
            lines
        );
    }
}

#[cfg(unix)]
#[test]
fn with_no_binary_a_plugin_says_so_at_the_start_and_nothing_else() {
    let project = Project::new();

    for host in ["claude", "gemini", "codex"] {
        for (event, groups) in plugin_hooks(host).as_object().unwrap() {
            let mut shell = project.program("/bin/sh");
            let script = groups[0]["hooks"][0]["command"].as_str().unwrap();
            shell.env("PATH", &project.root).args(["-c", script]);

            let run = Run::of(&mut shell, b"").exits(0).quietly();
            if event == "SessionStart" {
                assert!(
                    run.json()["systemMessage"]
                        .as_str()
                        .unwrap()
                        .contains("not on the PATH")
                );
            } else {
                assert_eq!(run.out, "");
            }
        }
    }
}
