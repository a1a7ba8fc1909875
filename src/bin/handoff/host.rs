//! The agent hosts that we plug into.

use clap::ValueEnum;

#[derive(Debug, Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Host {
    Claude,
    Codex,
    Gemini,
    Opencode,
    Pi,
    Cursor,
}

impl Host {
    pub const ALL: [Self; 6] = [
        Self::Claude,
        Self::Codex,
        Self::Gemini,
        Self::Opencode,
        Self::Pi,
        Self::Cursor,
    ];

    /// Also the name of its program, and after a dot, of its folder.
    pub fn name(self) -> &'static str {
        ["claude", "codex", "gemini", "opencode", "pi", "cursor"][self as usize]
    }

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|host| host.name() == name)
    }
}
