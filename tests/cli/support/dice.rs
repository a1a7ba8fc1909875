//! Seeded chance, for the suites that `.ci/soak` runs for longer.

/// How many times longer than usual to run.
pub fn soak() -> usize {
    std::env::var("SOAK").map_or(1, |factor| factor.parse().unwrap())
}

pub struct Dice(blake3::OutputReader);

impl Dice {
    pub fn new(seed: impl std::fmt::Debug) -> Self {
        Self(
            blake3::Hasher::new()
                .update(format!("{seed:?}").as_bytes())
                .finalize_xof(),
        )
    }

    pub fn below(&mut self, bound: usize) -> usize {
        let mut bytes = [0; 4];
        self.0.fill(&mut bytes);
        u32::from_le_bytes(bytes) as usize % bound
    }
}
