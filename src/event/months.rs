//! The names of months in Russian, Spanish, Portuguese, German and French.

/// Each month in English, and how its other names start.
const MONTHS: [(&str, &str); 12] = [
    ("January", "янв ene jan"),
    ("February", "фев feb fev fév"),
    ("March", "мар mar mär"),
    ("April", "апр abr apr avr"),
    ("May", "мая май may mai"),
    ("June", "июн jun juin"),
    ("July", "июл jul juil"),
    ("August", "авг ago aug aoû aou"),
    ("September", "сен sep set"),
    ("October", "окт oct out okt"),
    ("November", "ноя nov"),
    ("December", "дек dic dez déc dec"),
];

/// A date written as day, month and year, with its month in English.
pub fn in_english(text: &str) -> Option<String> {
    let lower = text.to_lowercase();
    let mut words = lower
        .split_whitespace()
        .filter(|word| !["de", "г", "г.", "года", "à", "um", "в"].contains(word));
    let (day, month) = (
        words.next()?.trim_end_matches('.').trim_end_matches("er"),
        words.next()?,
    );
    let (english, _) = MONTHS
        .iter()
        .find(|(_, starts)| starts.split(' ').any(|start| month.starts_with(start)))?;
    Some(format!(
        "{day} {english} {}",
        words.collect::<Vec<_>>().join(" ")
    ))
}
