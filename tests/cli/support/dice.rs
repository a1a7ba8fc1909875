//! Seeded chance, for the suites that `.ci/soak` runs for longer.

/// How many times longer than usual to run.
pub fn soak() -> usize {
    match std::env::var("SOAK") {
        Ok(factor) => factor.parse().unwrap(),
        Err(_) => 1,
    }
}

pub struct Dice(blake3::OutputReader);

impl Dice {
    pub fn new(seed: impl std::fmt::Debug) -> Self {
        let mut hasher = blake3::Hasher::new();
        hasher.update(format!("{seed:?}").as_bytes());
        Self(hasher.finalize_xof())
    }

    pub fn below(&mut self, bound: usize) -> usize {
        let mut bytes = [0; 4];
        self.0.fill(&mut bytes);
        u32::from_le_bytes(bytes) as usize % bound
    }
}
