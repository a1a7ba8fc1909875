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

/// Words that stand between the parts of a date, as in "29 de abril de 2026".
const FILLERS: [&str; 7] = ["de", "г", "г.", "года", "à", "um", "в"];

/// A date written as day, month and year, with its month in English.
pub fn in_english(text: &str) -> Option<String> {
    let lower = text.to_lowercase();
    let words: Vec<_> = lower
        .split_whitespace()
        .filter(|word| !FILLERS.contains(word))
        .collect();
    let [day, month, rest @ ..] = words.as_slice() else {
        return None;
    };

    // The first of the month is "1." in German and "1er" in French.
    let day = day.trim_end_matches('.').trim_end_matches("er");
    let (english, _) = MONTHS
        .iter()
        .find(|(_, starts)| starts.split(' ').any(|start| month.starts_with(start)))?;
    Some(format!("{day} {english} {}", rest.join(" ")))
}
