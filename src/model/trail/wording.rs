//! Tells from its wording whether a person wrote a prompt, and whether it names any work.

/// How the texts start that hosts pass off as prompts, our own requests at a stop among them.
const NOT_BY_A_PERSON: [&str; 16] = [
    "<task-notification>",
    "<command-name>",
    "<command-message>",
    "<local-command-",
    "<bash-input>",
    "<bash-stdout>",
    "<system-reminder>",
    "<session_context>",
    "<hook_prompt",
    "<environment_context>",
    "[Request interrupted by user",
    "Stop hook feedback:",
    "This session is being continued from a previous conversation",
    "Record a handoff for the next agent",
    "Save your role context",
    "The stage is not finished until",
];

/// A short request that starts with one of these only says to go on with earlier work.
const GOING_ON: &str = "continue,continua,continúa,carry on,go on,go ahead,keep going,resume,proceed,finish it,\
    finish up,finish the work,finish the task,finish the job,finish what,finish this,pick up,\
    pick it up,take over,try again,продолж,дальше,продовж,weiter,mach weiter,sigue,reprend,继续,\
    请继续,繼續,続,계속,devam";
/// After one of those, any other word may start new work, as in "continue button is broken".
const GOING_ON_WITH: &str = "and,as,but,for,from,it,its,now,on,please,that,the,this,until,what,where,with,work,you,your,yours";
/// Words that may come before them.
const POLITE: &str =
    "please,pls,ok,okay,now,just,yes,hi,hey,let's,lets,can,could,you,давай,пожалуйста";
const SHORT_REQUEST_CHARS: usize = 120;
/// One word of no more letters than this, such as `go` or `finish`, names no work.
const BARE_REQUEST_CHARS: usize = 6;

/// What a person wrote of a prompt; `None` if that is nothing.
pub fn users_words(prompt: &str) -> Option<&str> {
    let mut words = prompt.trim();
    // Gemini CLI puts what hooks have said before the prompt.
    while words.starts_with("<hook_context>") {
        words = words.split_once("</hook_context>")?.1.trim_start();
    }

    let is_by_a_person = !NOT_BY_A_PERSON.iter().any(|it| words.starts_with(it));
    (is_by_a_person && !words.is_empty()).then_some(words)
}

/// Whether the request makes sense only after an earlier request.
pub fn only_goes_on(text: &str) -> bool {
    let length = text.chars().count();
    if length > SHORT_REQUEST_CHARS {
        return false;
    }

    let lower = text.to_lowercase();
    let words = lower
        .split([' ', ',', '.', '!', '\n'])
        .filter(|word| !word.is_empty());
    let is_polite = |word: &&str| POLITE.split(',').any(|polite| polite == *word);
    let rest = words.skip_while(is_polite).collect::<Vec<_>>().join(" ");

    let is_bare = rest.is_ascii() && rest.len() <= BARE_REQUEST_CHARS && !rest.contains(' ');
    is_bare
        || rest.contains("left off")
        || GOING_ON.split(',').any(|it| starts_with_phrase(&rest, it))
}

fn starts_with_phrase(text: &str, phrase: &str) -> bool {
    let Some(rest) = text.strip_prefix(phrase) else {
        return false;
    };

    // The phrase may be a stem, so the rest of its word is passed over. The word after that is
    // judged only in English.
    let next = rest.split(' ').nth(1).unwrap_or_default();

    next.is_empty()
        || !text.is_ascii()
        || next.ends_with("ing")
        || GOING_ON_WITH.split(',').any(|word| word == next)
}
