//! Remembering and recalling.

use crate::support::{Project, field_of_each};

fn recalled(project: &Project, query: &str) -> Vec<String> {
    field_of_each(&project.json(&format!("recall {query}")), "text")
}

#[test]
fn a_memory_is_found_in_any_script_and_from_any_feature() {
    let project = Project::new();
    let cases = [
        ("Retrying the migration locks the table", "retried"),
        ("Миграции блокируют таблицу заказов", "миграция"),
        ("数据库迁移会锁住订单表", "迁移"),
        ("ビルドの前にキャッシュを消す", "キャッシュ"),
        ("배포는 화요일에만 한다", "배포"),
        ("Le café est éteint", "CAFE"),
    ];
    for (text, _) in cases {
        project.ok(&format!("remember '{text}' --feature one"));
    }

    for (text, query) in cases {
        assert_eq!(
            recalled(&project, &format!("{query} --feature other")),
            [text]
        );
    }

    project.ok("write --feature one --task T");
    project.ok("resume").omits("migration");
}

#[test]
fn hits_are_ranked_few_and_short() {
    let project = Project::new();
    for number in 0..8 {
        project.ok(&format!("remember 'Staging note {number}'"));
    }
    project.ok("remember 'Staging rejects TLS' --kind environment --tag Network");
    project.ok(&format!(
        "remember '{0} the needle {0}'",
        "hay ".repeat(500)
    ));

    let hits = recalled(&project, "staging tls");
    assert_eq!(hits.len(), 5);
    assert_eq!(hits[0], "Staging rejects TLS");

    for query in [
        "staging --kind environment",
        "staging --tag network",
        "network",
    ] {
        assert_eq!(recalled(&project, query).len(), 1, "{query}");
    }

    let excerpt = project.ok("recall needle").prints("the needle").out;
    assert!(excerpt.len() < 450);
}

#[test]
fn punctuation_in_a_query_is_plain_text() {
    let project = Project::new();
    project.ok("remember 'Use foo::bar(), NOT baz'");

    for query in [
        "foo::bar(",
        "\"foo",
        "NOT baz*",
        "a:foo OR",
        "-foo ^",
        "NOT",
    ] {
        let hits = recalled(&project, &format!("'{query}'"));
        assert_eq!(hits.len(), 1, "{query}");
    }
    project.ok("recall '\"*('").prints("Nothing");
}

#[test]
fn a_forgotten_memory_is_gone_whatever_the_cache_holds() {
    let project = Project::new();
    let first = project.json("remember 'Port 80 is taken'");
    assert_eq!(recalled(&project, "port").len(), 1);

    project.ok("remember 'Port 81 is free'");
    project.ok(&format!("forget {}", first["id"]));
    assert_eq!(recalled(&project, "port"), ["Port 81 is free"]);

    project.damage_search_indexes();
    assert_eq!(recalled(&project, "port"), ["Port 81 is free"]);
    assert_eq!(
        recalled(&project, &format!("port --at {}", first["hash"])),
        ["Port 80 is taken"]
    );
}
