// Porter's stemmer for English, in the variant that SQLite has, so that the page and `log --grep` agree.

/** Each ending with what replaces it. The longer of two that both fit comes first. */
const DERIVED_ENDINGS = Object.entries({
  ational: "ate",
  tional: "tion",
  enci: "ence",
  anci: "ance",
  izer: "ize",
  logi: "log",
  bli: "ble",
  alli: "al",
  entli: "ent",
  eli: "e",
  ousli: "ous",
  ization: "ize",
  ation: "ate",
  ator: "ate",
  alism: "al",
  iveness: "ive",
  fulness: "ful",
  ousness: "ous",
  aliti: "al",
  iviti: "ive",
  biliti: "ble",
});
const ADJECTIVE_ENDINGS = Object.entries({
  icate: "ic",
  ative: "",
  alize: "al",
  iciti: "ic",
  ical: "ic",
  ful: "",
  ness: "",
});
const LAST_ENDINGS = "al ance ence er ic able ible ant ement ment ent ion ou ism ate iti ous ive ize".split(" ");

/**
 * A "v" for each vowel and a "c" for each other letter. A y is a vowel after a consonant.
 * @param {string} word
 */
function soundsOf(word) {
  let sounds = "";
  for (const letter of word) {
    const isVowel = "aeiou".includes(letter) || (letter === "y" && sounds.endsWith("c"));
    sounds += isVowel ? "v" : "c";
  }
  return sounds;
}

/**
 * How often a consonant follows a vowel.
 * @param {string} word
 */
function measure(word) {
  return soundsOf(word).split("vc").length - 1;
}

/** @param {string} word */
function endsInShortSyllable(word) {
  return soundsOf(word).endsWith("cvc") && !/[wxy]$/.test(word);
}

/**
 * The word without the ending; null if it lacks it, or is nothing else.
 * @param {string} word
 * @param {string} ending
 */
function withoutEnding(word, ending) {
  return word.length > ending.length && word.endsWith(ending) ? word.slice(0, -ending.length) : null;
}

/** @param {string} word */
function withoutPlural(word) {
  if (/(.ss|.i)es$/.test(word)) {
    return word.slice(0, -2);
  }
  return /[^s]s$/.test(word) ? word.slice(0, -1) : word;
}

/** @param {string} word */
function withoutTense(word) {
  const beforeEed = withoutEnding(word, "eed");
  if (beforeEed !== null) {
    return measure(beforeEed) > 0 ? `${beforeEed}ee` : word;
  }

  const root = withoutEnding(word, "ed") ?? withoutEnding(word, "ing");
  if (root === null || !soundsOf(root).includes("v")) {
    return word;
  }
  if (/.(at|bl|iz)$/.test(root)) {
    return `${root}e`;
  }
  if (/([^aeioulsz])\1$/.test(root)) {
    return root.slice(0, -1);
  }
  return measure(root) === 1 && endsInShortSyllable(root) ? `${root}e` : root;
}

/** @param {string} word */
function withFinalI(word) {
  const root = withoutEnding(word, "y");
  return root !== null && /[aeiou]|.y/.test(root) ? `${root}i` : word;
}

/**
 * @param {string} word
 * @param {[string, string][]} endings
 */
function withEndingReplaced(word, endings) {
  for (const [ending, replacement] of endings) {
    const root = withoutEnding(word, ending);
    if (root !== null) {
      return measure(root) > 0 ? root + replacement : word;
    }
  }
  return word;
}

/** @param {string} word */
function withoutLastEnding(word) {
  for (const ending of LAST_ENDINGS) {
    const root = withoutEnding(word, ending);
    if (root !== null) {
      const mayGo = measure(root) > 1 && (ending !== "ion" || /[st]$/.test(root));
      return mayGo ? root : word;
    }
  }
  return word;
}

/** @param {string} word */
function withoutSilentLetters(word) {
  let stem = word;

  const root = withoutEnding(word, "e");
  if (root !== null && (measure(root) > 1 || (measure(root) === 1 && !endsInShortSyllable(root)))) {
    stem = root;
  }
  return stem.endsWith("ll") && measure(stem) > 1 ? stem.slice(0, -1) : stem;
}

/** @param {string} word in lower case */
export function stemOf(word) {
  if (word.length < 3 || word.length > 64) {
    return word;
  }

  let stem = withFinalI(withoutTense(withoutPlural(word)));
  stem = withEndingReplaced(stem, DERIVED_ENDINGS);
  stem = withEndingReplaced(stem, ADJECTIVE_ENDINGS);
  return withoutSilentLetters(withoutLastEnding(stem));
}
