//! Remembering and recalling.

use crate::support::Project;

fn recalled(project: &Project, query: &str) -> Vec<String> {
    project
        .json(&format!("recall {query}"))
        .as_array()
        .unwrap()
        .iter()
        .map(|hit| hit["text"].as_str().unwrap().to_owned())
        .collect()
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
    cases
        .iter()
        .for_each(|(text, _)| drop(project.ok(&format!("remember '{text}' --feature one"))));
    cases.iter().for_each(|(text, query)| {
        assert_eq!(
            recalled(&project, &format!("{query} --feature other")),
            [*text]
        )
    });
    project.ok("write --feature one --task T");
    project.ok("resume").omits("migration");
}

#[test]
fn hits_are_ranked_few_and_short() {
    let project = Project::new();
    (0..8).for_each(|number| drop(project.ok(&format!("remember 'Staging note {number}'"))));
    project.ok("remember 'Staging rejects TLS' --kind environment --tag Network");
    project.ok(&format!(
        "remember '{0} the needle {0}'",
        "hay ".repeat(500)
    ));
    let hits = recalled(&project, "staging tls");
    assert_eq!((hits.len(), hits[0].as_str()), (5, "Staging rejects TLS"));
    [
        "staging --kind environment",
        "staging --tag network",
        "network",
    ]
    .iter()
    .for_each(|query| assert_eq!(recalled(&project, query).len(), 1));
    assert!(project.ok("recall needle").prints("the needle").out.len() < 450);
}

#[test]
fn punctuation_in_a_query_is_plain_text() {
    let project = Project::new();
    project.ok("remember 'Use foo::bar(), NOT baz'");
    [
        "'foo::bar('",
        "'\"foo'",
        "'NOT baz*'",
        "'a:foo OR'",
        "'-foo ^'",
        "NOT",
    ]
    .iter()
    .for_each(|query| assert_eq!(recalled(&project, query).len(), 1, "{query}"));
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
