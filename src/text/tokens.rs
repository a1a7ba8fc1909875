//! Estimates how many tokens a model would make of a text, without loading a tokenizer.

use super::terms::is_unspaced;

#[derive(Clone, Copy, PartialEq)]
enum Class {
    Latin,
    OtherLetter,
    Unspaced,
    Digit,
    Space,
    Mark,
    Symbol,
}

fn class(c: char) -> Class {
    match c {
        _ if c.is_ascii_alphabetic() => Class::Latin,
        _ if c.is_ascii_digit() => Class::Digit,
        _ if c.is_whitespace() => Class::Space,
        _ if c.is_ascii() => Class::Mark,
        _ if !c.is_alphabetic() => Class::Symbol,
        _ if is_unspaced(c) => Class::Unspaced,
        _ => Class::OtherLetter,
    }
}

/// Splits as such tokenizers do, and prices each piece by its sort and length.
pub fn estimate(text: &str) -> u64 {
    let (mut total, mut before, mut chars) = (0.0, Class::Space, text.chars().peekable());
    while let Some(first) = chars.next() {
        let (sort, mut last, mut length, mut breaks) =
            (class(first), first, 1.0_f64, first == '\n');
        while let Some(c) = chars.next_if(|c| {
            class(*c) == sort && !(last.is_ascii_lowercase() && c.is_ascii_uppercase())
        }) {
            (last, length, breaks) = (c, length + 1.0, breaks || c == '\n');
        }
        let next = chars.peek().map(|c| class(*c));
        total += match sort {
            Class::Latin => 1.0 + (length - 6.0).max(0.0) * 0.1,
            Class::OtherLetter => 1.0 + (length - 4.0).max(0.0) * 0.22,
            Class::Unspaced => 0.2 + length * 0.7,
            Class::Digit => (length / 3.0).ceil(),
            Class::Symbol => length,
            // A lone mark often joins the word after it.
            Class::Mark
                if length == 1.0 && next == Some(Class::Latin) && before != Class::Space =>
            {
                0.3
            }
            Class::Mark => 1.0 + (length - 3.0).clamp(0.0, 4.0) * 0.4 + (length / 32.0).floor(),
            // A line break joins the mark before it, and one space the piece after it.
            Class::Space if breaks => {
                f64::from(u8::from(before != Class::Mark) + u8::from(last != '\n' && length > 2.0))
            }
            Class::Space => f64::from(u8::from(length > 1.0 || next == Some(Class::Digit))),
        };
        before = sort;
    }
    total.round() as u64
}

#[cfg(test)]
mod tests {
    const RUSSIAN: &str = "Вчера мы закончили перенос сессий в новое хранилище. Старые записи пока остаются в базе данных, \
        потому что миграция требует остановки сервиса примерно на десять минут. Следующему разработчику нужно проверить \
        обработку ошибок при потере соединения, добавить повторные попытки и обновить документацию. Не трогайте настройки \
        балансировщика: заказчик ещё не подтвердил изменения. Тесты проходят, но один из них иногда падает из-за часового пояса.";
    const CHINESE: &str = "昨天我们完成了会话数据的迁移工作。旧的记录暂时还保留在数据库里，因为迁移需要让服务停止大约十分钟。\
        下一位开发者需要检查连接中断时的错误处理，增加重试机制，并且更新相关文档。请不要修改负载均衡器的配置，客户还没有确认这些变更。\
        所有测试都已经通过，但是其中一个偶尔会因为时区问题而失败。如果遇到性能问题，可以先查看缓存的命中率。";

    #[test]
    fn the_estimate_is_within_a_fifth_of_o200k() {
        let tokenizer = tiktoken_rs::o200k_base().unwrap();
        let samples = [
            ("Rust", include_str!("../store/session.rs")),
            ("C", include_str!("../../tests/cli/support/faults.c")),
            ("English", include_str!("../../LICENSE-APACHE")),
            ("Markdown", include_str!("../../docs/architecture.md")),
            ("Russian", RUSSIAN),
            ("Chinese", CHINESE),
            (
                "JSON",
                include_str!("../../ledger-format/schemas/handoff.written.json"),
            ),
            (
                "compact JSON",
                &crate::text::json::tokens(include_str!(
                    "../../ledger-format/schemas/journal.created.json"
                ))
                .collect::<String>(),
            ),
        ];
        let ratios = samples.map(|(name, text)| {
            (
                name,
                super::estimate(text) as f64 / tokenizer.encode_ordinary(text).len() as f64,
            )
        });
        println!("{ratios:.2?}");
        assert!(
            ratios.iter().all(|(_, ratio)| (0.8..=1.2).contains(ratio)),
            "{ratios:.2?}"
        );
    }
}
