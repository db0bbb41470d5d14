// Answers as `textfs classify` does, from the model.json that `textfs export` wrote.
//
//   const model = await load("model.json");
//   model.classify("央行宣布降息"); // { label, score, matched }

import { readFile } from "node:fs/promises";
import { Jieba } from "@node-rs/jieba";
import { dict } from "@node-rs/jieba/dict.js";

const VERSION = 2;

/** `source` is the path or file URL of model.json, or its parsed content. */
export async function load(source) {
  const isFile = typeof source === "string" || source instanceof URL;
  const data = isFile ? JSON.parse(await readFile(source, "utf8")) : source;
  if (data?.format !== "textfs-export" || data.version !== VERSION) {
    throw new Error(`This is not a textfs export of version ${VERSION}: export again, and use all the new files.`);
  }
  const parseHtml = data.text.strip.includes("html") ? (await import("parse5")).parse : null;
  const clean = cleaner(data.text, parseHtml), simplify = simplifier(data.text), count = counter(data.text);
  const score = scorer(data), limit = limiter(data), judge = judger(data);

  function bodyOf(text, options) {
    if (typeof text !== "string") throw new TypeError("The text must be one string: for several, call this for each.");
    if (options && typeof options === "object") {
      throw new TypeError("An exported model takes no options: give them to textfs export, or use textfs serve.");
    }
    const { removes_artifacts, mends_negations, segmenter } = data.text;
    text = clean(text);
    if (removes_artifacts) text = text.replace(INVISIBLE, "");
    text = simplify(normalized(text));
    if (removes_artifacts) text = withoutTags(text, segmenter === "whitespace");
    if (removes_artifacts && segmenter !== "whitespace") text = withoutLetterSpacing(text);
    return mended(text, mends_negations);
  }
  function judged(body) {
    const counts = count(body), scored = score(counts);
    return judge(scored, limit(counts, argmax(scored.scores)), body);
  }
  return {
    labels: data.labels,
    /** `label`, `score` and `matched`; `labels` for label sets; and `reason` and `rule` where they apply. */
    classify: (text, options) => judged(bodyOf(text, options)).answer,
    /** One for each of `labels`. */
    probabilities: (text, options) => judged(bodyOf(text, options)).probabilities,
    /** Every term of the text with its count, whether the model knows it or not. */
    terms: (text, options) => Object.fromEntries(count(bodyOf(text, options))),
  };
}

// Python's \w, \s and \d are wider than JavaScript's, and its lengths count code points.
const W = String.raw`\p{L}\p{N}_`, S = String.raw`\p{White_Space}\x1c-\x1f`;
const HAN = String.raw`\u3400-\u9fff\u{20000}-\u{3ffff}`;
const pattern = flags => (...parts) => new RegExp(String.raw(...parts), flags);
const one = pattern("u"), every = pattern("gu");
const SPACES = every`[${S}]+`, INKED = one`[^${S}](?:[\s\S]*[^${S}])?`;
const HALF_PAIR = /\p{Surrogate}/gu, IDEOGRAPH = one`^[${HAN}]$`;

const size = text => [...text].length;
const stripped = text => INKED.exec(text)?.[0] ?? "";
const wordsOf = text => text.split(SPACES).filter(Boolean);
const escaped = text => text.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&");
const blanked = text => " ".repeat(text.length);
const sum = values => values.reduce((total, value) => total + value, 0);
const argmax = values => values.reduce((best, value, place) => (value > values[best] ? place : best), 0);
const add = (counts, key, amount = 1) => counts.set(key, (counts.get(key) ?? 0) + amount);

// ---- Cleaning

const ENTITY = String.raw`&(?:[a-z]{2,6}|#\p{Nd}+|#x[\p{Nd}a-f]+);`;
const MARKUP = pattern("iu")`</[a-z][${W}:\-]*>|<(?:br|p|img|a|div|!--)[${S}/>]|${ENTITY}`;
const HIDDEN = new Set(wordsOf("script style noscript template iframe noembed noframes rt rp"));
const BLOCKS = new Set(wordsOf(`p br div li tr td th dt dd h1 h2 h3 h4 h5 h6 title section article blockquote pre
  header footer nav option textarea`));
const ADDRESS = /(?:(?:https?|ftp):\/\/|www\.)[!#-;=?-~]+/gi;
const NAME = String.raw`[${W}·\-]{1,20}(?![${W}·\-])[:：]?|[A-Za-z\p{Nd}_\-]+`;
const MENTION = every`(?:回复|//)?(?<![A-Za-z\p{Nd}._])[@＠](?:${NAME})`;
const FIELD = /^(?:[【[〔][^】\]〕]{1,16}[】\]〕]|[^:：，。,.]{1,10}[:：])/u;
const MATCHED_LINE = 1000, EDGE_LINES = 25, LONGEST_LINE = 120;

function cleaner(settings, parseHtml) {
  const dropped = settings.drop_lines === null ? null : new RegExp(settings.drop_lines, "u");
  const isKept = line => !dropped.test(line.length > MATCHED_LINE ? [...line].slice(0, MATCHED_LINE).join("") : line);
  const withoutBoilerplate = settings.boilerplate.length ? boilerplateRemover(settings) : text => text;
  return text => {
    if (parseHtml && MARKUP.test(text)) {
      text = visibleText(parseHtml(text.replace(HALF_PAIR, ""), { scriptingEnabled: false }));
    }
    if (dropped) text = text.split(/\r\n?|\n/).filter(isKept).join("\n");
    if (settings.strip.includes("urls")) text = text.replace(ADDRESS, " ");
    if (settings.strip.includes("mentions")) text = text.replace(MENTION, " ");
    return withoutBoilerplate(text);
  };
}

function visibleText(page) {
  let text = "";
  for (const left = [page]; left.length; ) { // a page can nest deeper than calls can
    const node = left.pop();
    const isHidden = node.tagName === "textarea"
      ? MARKUP.test(node.childNodes[0]?.value ?? "")
      : HIDDEN.has(node.tagName) || node.attrs?.some(each => each.name === "hidden");
    if (isHidden) continue;
    if (BLOCKS.has(node.tagName)) {
      text += "\n";
      left.push({ value: "\n" });
    }
    text += node.value ?? "";
    for (const child of [...(node.childNodes ?? [])].reverse()) left.push(child);
  }
  return text;
}

/** Drops repeated lines near either end. A field that is long, or is most of the text, loses only its name. */
function boilerplateRemover({ boilerplate, field_names }) {
  const known = new Set(boilerplate), names = field_names.map(name => [...name].join(`[${S}]*`)).join("|") || "(?!)";
  const named = one`^[【\[［〔（(]?[${S}]*(?:${names})(?:[${S}]*[】\]］〕:：]|[${S}])`;

  function isKnown(line) {
    const field = FIELD.exec(line), shape = field ? `${field[0]}…` : line;
    return size(shape) <= LONGEST_LINE && known.has(wordsOf(shape).join(" ").replace(/\p{Nd}+/gu, "0"));
  }
  return text => {
    const lines = text.split(/\r\n|[\n-\r\x1c-\x1e\x85\u2028\u2029]/), bare = lines.map(stripped), values = new Map();
    const filled = [...bare.keys()].filter(place => bare[place]);
    const edges = filled.filter((_, n) => filled.length > 1 && (n < EDGE_LINES || n >= filled.length - EDGE_LINES));
    for (const place of edges.filter(place => named.test(bare[place]) || isKnown(bare[place]))) {
      const field = named.exec(bare[place]) ?? FIELD.exec(bare[place]);
      values.set(place, field ? bare[place].slice(field[0].length) : "");
    }
    const others = sum(bare.map((line, place) => (values.has(place) ? 0 : size(line))));
    const longest = [...values.keys()][argmax([...values.values()].map(size))];
    for (const [place, value] of values) {
      lines[place] = size(value) > LONGEST_LINE || (place === longest && size(value) > others) ? value : "";
    }
    return (/[\n-\r\x1c-\x1e\x85\u2028\u2029]$/.test(text) ? lines.slice(0, -1) : lines).join("\n");
  };
}

const BROKEN_NEGATION = every`[不没沒无無未](?:[ .*·]{0,2}[${HAN}](?<![不没沒无無未])){1,2}`;
const normalized = text => text.replace(HALF_PAIR, "?").replaceAll("\0", "").normalize("NFKC").toLowerCase();
const mended = (text, mends) => (mends ? text.replace(BROKEN_NEGATION, found => found.replace(/[ .*·]/g, "")) : text);

const INVISIBLE = new RegExp(
  String.raw`[\xad\u034f\u061c\u115f\u1160\u17b4\u17b5\u180b-\u180f\u200b-\u200f\u202a-\u202e\u2060-\u206f\u3164` +
    String.raw`\ufe00-\ufe0f\ufeff\uffa0\u{1f3fb}-\u{1f3ff}\u{e0000}-\u{e0fff}]`,
  "gu",
);
const SPACED_PAIR = every`[${HAN}] (?=[${HAN}])`, CLOSE_PAIR = every`[${HAN}](?=[${HAN}])`;
const LONE_SPACE = every`(?<=[${HAN}]) (?! )|(?<! ) (?=[${HAN}])`;
const TAG = String.raw`[/_#][a-z]{1,6}[0-9]?(?![^ \t\r\n])`, TAGS = every`${TAG}`, TAGGED_WORD = one`[${HAN}]${TAG}`;
const GAP = /(?<![a-z0-9]) +| +(?![a-z0-9 ])/g, FIRST_TAG_WITHIN = 300;
const times = (text, found) => text.match(found)?.length ?? 0;

/** Text recognition puts a space between nearly all ideographs. Text that is cut into words has far fewer. */
function withoutLetterSpacing(text) {
  const isSpaced = 4 * times(text, / /g) > size(text) && times(text, SPACED_PAIR) >= 3 + 4 * times(text, CLOSE_PAIR);
  return isSpaced ? text.replace(LONE_SPACE, "") : text;
}

/** Without parts of speech, if most of its words have one. */
function withoutTags(text, keepsSpaces) {
  if (!TAGGED_WORD.test([...text.slice(0, 2 * FIRST_TAG_WITHIN)].slice(0, FIRST_TAG_WITHIN).join(""))) return text;
  if (times(text, TAGS) < Math.max(2, 0.7 * wordsOf(text).length)) return text;
  const bare = text.replace(TAGS, "");
  return keepsSpaces ? bare : bare.replace(GAP, "");
}

/** Traditional script to simplified, a character for a character. */
function simplifier({ character_pairs, ambiguous_characters }) {
  const characters = [...character_pairs], pairs = new Map();
  for (let place = 0; place < characters.length; place += 2) pairs.set(characters[place], characters[place + 1]);
  const traditional = every`[${escaped([...pairs.keys()].join(""))}]`;
  const ambiguous = Object.entries(ambiguous_characters).map(([source, plain]) => [every`${source}`, plain]);
  return text => {
    text = text.replace(traditional, character => pairs.get(character));
    for (const [found, plain] of ambiguous) text = text.replace(found, plain);
    return text;
  };
}

/** Blanks the numbers, accounts, addresses and paths that point at a person, unless the user listed them as words. */
function anonymizer({ identifier, user_words }) {
  if (identifier === null) return body => body;
  const identifiers = every`${identifier}`, spared = new Set(user_words);
  return body => body.replace(identifiers, found => (spared.has(found) ? found : blanked(found)));
}

// ---- Tokens

const RARE = String.raw`[\u3400-\u4dbf\u9fd6-\u9fff\uf900-\ufaff\u{20000}-\u{3ffff}]`;
const AT_RARE = one`(${RARE})`, STARTS_RARE = one`^${RARE}`;
const LONGEST_RUN = 1000, RUN = one`^[\u4e00-\u9fd5a-z0-9+#&._%\-]{${LONGEST_RUN}}`;
const ASCII_RUN = /^[a-z0-9+#&._%-]+$/, ASCII_PIECE = /[a-z0-9]+(?:\.[0-9]+)?%?|[^a-z0-9]+/g;

/** jieba's time is quadratic in the length of an unpunctuated run. */
function withRunsBroken(text) {
  if (text.length < 2 * LONGEST_RUN) return text;
  const broken = (piece, start) => (start && RUN.test(piece) ? ` ${piece}` : piece);
  return text.replace(every`[\s\S]{${LONGEST_RUN}}`, broken);
}

function jiebaCutter({ segmenter, dictionary }) {
  const engine = Jieba.withDict(dict), entries = Object.entries(dictionary);
  if (entries.length) engine.loadDict(Buffer.from(entries.map(entry => entry.join(" ")).join("\n")));
  const listed = new Set(["c++", "c#", ...Object.keys(dictionary)]);
  // A rare ideograph stands alone. The spaces that the fast segmenter puts round it keep a denial from hiding it.
  const alone = rare => (segmenter === "fast" ? [" ", rare, " "] : [rare]);
  const cut = text => text.split(AT_RARE).flatMap((part, place) => (place % 2 ? alone(part) : engine.cut(part, true)));
  return text => {
    // Each port of jieba has its own way with runs such as 20-50mm, so they are cut again as jieba itself cuts them.
    const tokens = [];
    let run = "";
    for (const token of [...cut(withRunsBroken(text)), ""]) {
      if (ASCII_RUN.test(token) && !listed.has(token)) {
        run += token;
        continue;
      }
      if (run) for (const piece of run.match(ASCII_PIECE)) tokens.push(piece);
      if (token) tokens.push(token);
      run = "";
    }
    return tokens;
  };
}

/** The longest of the whole words wins, and none starts or ends inside a Latin word or a number. */
function tokenizer(settings) {
  if (settings.features === "chars") return () => [];
  if (settings.segmenter === "whitespace") return wordsOf;
  const cut = jiebaCutter(settings), split = new Set(settings.split_words), byInitial = new Map();
  for (const word of [...settings.whole_words].sort((a, b) => b.length - a.length)) {
    if (!byInitial.has(word[0])) byInitial.set(word[0], []);
    byInitial.get(word[0]).push(word);
  }
  return text => {
    const isInside = place => place > 0 && /[a-z]{2}|[0-9]{2}/.test(text.slice(place - 1, place + 1)), parts = [];
    let done = 0;
    for (let place = 0; place < text.length; place++) {
      const word = byInitial.get(text[place])?.find(it => text.startsWith(it, place) && !isInside(place + it.length));
      if (!word || isInside(place)) continue;
      parts.push(cut(text.slice(done, place)), [word]);
      done = place + word.length;
      place = done - 1;
    }
    const tokens = [...parts, cut(text.slice(done))].flat();
    return split.size ? tokens.flatMap(token => (split.has(token) ? [...token] : [token])) : tokens;
  };
}

// ---- Negation

const SKIPPED = "skipped", NEGATED = "negated";

/** By their places, the tokens that a denial hides: the degree words after it, and then the word that it negates. */
function hiddenTokens(tokens, denials) {
  const hidden = new Map();
  for (const [start, token] of tokens.entries()) {
    if (!denials.words.includes(token)) continue;
    let place = start + 1;
    while (denials.degrees.includes(tokens[place]) && place - start <= denials.most_degrees) {
      hidden.set(place++, SKIPPED);
    }
    if (!denials.words.includes(tokens[place])) hidden.set(place, NEGATED);
  }
  return hidden;
}

/** For each token, where it starts in the text that was cut. The segmenter adds spaces, and drops some. */
function tokenStarts(text, tokens) {
  let end = 0;
  return tokens.map(token => {
    const inked = stripped(token), start = text.indexOf(inked, end);
    end = start + inked.length;
    return start;
  });
}

// ---- Terms

const GRAM = "CHAR:", LONGEST_PHRASED_TEXT = 500, ASCII = /^[\0-\x7f]*$/;
const IDEOGRAPHS = every`[${HAN}]`;
const LETTER = /[\p{L}\p{Nl}\p{No}\u{20000}-\u{3ffff}]/u;
const unprefixed = term => (term.startsWith(GRAM) ? term.slice(GRAM.length) : term);
const spelling = term => unprefixed(term).replaceAll(" ", "");

/** Matches the text, with or without its spaces, but not inside a longer English word. */
function literalPattern(text) {
  const before = /^[a-z]/.test(text) ? "(?<![a-z])" : "", after = /[a-z]$/.test(text) ? "(?![a-z])" : "";
  return before + wordsOf(text).map(escaped).join(" *") + after;
}

/** From a cleaned and normalised text to the counts of its words, phrases and characters. */
function counter(settings) {
  const anonymous = anonymizer(settings), tokensOf = tokenizer(settings);
  const isReadable = settings.features === "readable", { denials } = settings;
  const [stopwords, userWords, negators, forced, literal] =
    ["stopwords", "user_words", "negators", "forced_terms", "literal_terms"].map(name => new Set(settings[name]));
  const banned = new Set(settings.banned_terms.map(spelling));
  const longer = settings.banned_terms.filter(term => size(spelling(term)) > 1).map(unprefixed);
  const bannedText = every`${longer.sort((a, b) => size(b) - size(a)).map(literalPattern).join("|") || "(?!)"}`;

  function isAllowed(term) {
    const text = unprefixed(term), gap = text.indexOf(" ");
    if ([spelling(term), ...(text === term ? text.split(" ") : text)].some(part => banned.has(part))) return false;
    const spansGap = found => found.index < gap && gap < found.index + found[0].length;
    return gap < 0 || ![...spelling(term).matchAll(bannedText)].some(spansGap);
  }
  const emoji = one`[${settings.emoji}]`;
  const gramRuns = every`(?:(?![\u{10000}-\u{10ffff}])[${W}]|[\u{20000}-\u{3ffff}${settings.emoji}])+`;
  const isWord = token =>
    !stopwords.has(token) &&
    (settings.any_token_is_a_word || userWords.has(token) || LETTER.test(token) || emoji.test(token));
  const isPlain = term => term.includes(" ") || (term.startsWith(GRAM) && !isReadable);
  const isTerm = term =>
    forced.has(term) || ((isPlain(term) || isWord(unprefixed(term))) && (!banned.size || isAllowed(term)));
  // Among readable terms a single ideograph is counted as a character, wherever it stands.
  const isTokenTerm = token => !(isReadable && IDEOGRAPH.test(token)) && isTerm(token);
  const literals = [...literal].filter(isTokenTerm).map(term => [term, every`${literalPattern(unprefixed(term))}`]);

  function* phrases(tokens, hidden, takesAll) {
    const pairs = tokens.map(token => isReadable && isWord(token) && !STARTS_RARE.test(token));
    for (const [place, first] of tokens.slice(0, -1).entries()) {
      if (hidden.has(place)) continue;
      // In English a space parts words, and in Chinese clauses.
      const skips = tokens[place + 1] === " " && place + 2 < tokens.length && ASCII.test(first + tokens[place + 2]);
      let second = place + (skips ? 2 : 1);
      while (hidden.get(second) === SKIPPED) second++;
      if (second === tokens.length) continue;
      const phrase = `${first} ${tokens[second]}`;
      if ((pairs[place] && pairs[second] && (takesAll || negators.has(first))) || forced.has(phrase)) yield phrase;
    }
  }

  /** The text that characters are counted in. Of a word such as 不好, only the first counts. */
  function gramText(text, tokens, hidden) {
    const isJoined = token => denials.initials.includes(token[0]) && !negators.has(token);
    const allowed = text.replace(bannedText, blanked);
    if (!hidden.size && !tokens.some(isJoined)) return allowed;
    const units = allowed.split("");
    for (const [place, start] of tokenStarts(text, tokens).entries()) {
      const end = start + stripped(tokens[place]).length;
      if (hidden.has(place)) units.fill(" ", start, end);
      else if (isJoined(tokens[place])) units.fill(" ", start + 1, end);
    }
    return units.join("");
  }

  function* grams(text) {
    if (isReadable) yield* text.match(IDEOGRAPHS) ?? [];
    if (isReadable || settings.features === "words") return;
    for (const run of text.match(gramRuns) ?? []) {
      let last = "";
      for (const character of run) {
        yield GRAM + character;
        if (last) yield GRAM + last + character;
        last = character;
      }
    }
  }

  return body => {
    const text = anonymous(body), tokens = tokensOf(text), hidden = hiddenTokens(tokens, denials), counts = new Map();
    for (const [place, token] of tokens.entries()) {
      if (!hidden.has(place) && token !== " " && !literal.has(token) && isTokenTerm(token)) add(counts, token);
    }
    for (const [term, found] of literals) for (const _ of body.matchAll(found)) add(counts, term);
    for (const phrase of phrases(tokens, hidden, size(body) <= LONGEST_PHRASED_TEXT)) {
      if (!literal.has(phrase) && isTerm(phrase)) add(counts, phrase);
    }
    for (const gram of grams(gramText(text, tokens, hidden))) if (isTerm(gram)) add(counts, gram);
    return counts;
  };
}

// ---- Scores

const HALVING_DOCUMENTS = 10;

/**
 * From counts to a score for each label, and the number of known terms and borrowed words among them.
 * The model's numbers are 32-bit floats. Rounded to those, they put a text on the same side of a cut as in Python.
 */
function scorer(data) {
  const { borrowed, negation } = data, negators = new Set(data.text.negators);
  const documents = new Map(Object.entries(negation.documents));
  const bagOf = (words, idf, weightsOf) => ({ places: new Map(words.map((word, n) => [word, n])), idf, weightsOf });
  const bags = [bagOf(data.terms, data.idf, place => data.weights[place])];
  if (borrowed) bags.push(bagOf(borrowed.words, borrowed.idf, place => borrowed.weights[borrowed.rows[place]]));

  /** The word that a term negates, if any, and that word's characters. Only a model of format 3 turns them. */
  function negatedParts(term) {
    const gap = term.indexOf(" ");
    const word = gap >= 0
      ? negators.has(term.slice(0, gap)) && term.slice(gap + 1)
      : "不没沒".includes(term[0]) && !negators.has(term) && term.slice(1);
    return !word ? [] : size(word) > 1 ? [word, ...word] : [word];
  }

  return counts => {
    const scores = data.bias.map(Math.fround), matched = new Set(), turns = new Map();
    for (const [term, count] of negation.strength ? counts : []) {
      for (const part of negatedParts(term)) {
        add(turns, part, (count * negation.strength) / (1 + (documents.get(term) ?? 0) / HALVING_DOCUMENTS));
      }
    }
    for (const { places, idf, weightsOf } of bags) {
      const known = [...counts.keys()].filter(term => places.has(term));
      const values = known.map(term => (1 + Math.log(counts.get(term))) * Math.fround(idf[places.get(term)]));
      const length = Math.sqrt(sum(values.map(value => value * value))) || 1;
      known.forEach((term, number) => {
        const value = (values[number] / length) * (1 - (turns.get(term) ?? 0) / counts.get(term));
        weightsOf(places.get(term)).forEach((weight, label) => { scores[label] += value * Math.fround(weight); });
        matched.add(term);
      });
    }
    return { scores, matched: matched.size };
  };
}

// ---- Familiarity

const CODE_BASE = 0x9e3779b97f4a7c15n, CODE_BYTES = 8;
const codeOf = word =>
  [...word].reduceRight((code, each) => BigInt.asUintN(64, code * CODE_BASE + BigInt(each.codePointAt(0))), 0n);
const isLongWord = term => size(term) > 1 && !term.includes(" ") && !term.startsWith(GRAM);

function heightAt(familiarity, { familiarities, heights }) {
  const next = familiarities.findIndex(each => each > familiarity);
  if (next <= 0) return heights.at(next); // level before the first point and after the last
  const slope = (heights[next] - heights[next - 1]) / (familiarities[next] - familiarities[next - 1]);
  return heights[next - 1] + slope * (familiarity - familiarities[next - 1]);
}

/** From counts and the best label to the text's familiarity, the most probability that it may get, and if it is familiar. */
function limiter({ familiarity, labels }) {
  if (!familiarity) return () => ({ share: 1, height: 1, isFamiliar: true });
  const { padded, longest, prior, ceiling } = familiarity, usual = Float32Array.from(familiarity.usual), rows = new Map();
  const codes = Buffer.from(familiarity.codes, "base64"), steps = Buffer.from(familiarity.steps, "base64");
  for (let row = 0; row < codes.length / CODE_BYTES; row++) rows.set(codes.readBigUInt64LE(row * CODE_BYTES), row);

  return (counts, label) => {
    let words = 0, total = prior;
    for (const [term, count] of counts) {
      if (!isLongWord(term)) continue;
      const row = rows.get(codeOf(term));
      words += count;
      if (row !== undefined) total += count * steps[row * labels.length + label];
    }
    // Short texts often tie with a usual mean, so both sides must be rounded alike.
    const mean = Math.fround((total / (words + padded)) * (longest / Math.max(words, longest)));
    const share = usual.filter(each => each < mean).length / usual.length;
    return { share, height: heightAt(share, ceiling), isFamiliar: share >= ceiling.familiarities.at(-2) };
  };
}

/** All move towards `rest` until the best fits under `height`, so the labels keep their order. */
function lowered(chances, height, rest) {
  const best = chances[argmax(chances)], share = Math.max(best - height, 0) / Math.max(best - rest, 1e-12);
  return chances.map(chance => chance + share * (rest - chance));
}

// ---- Answers

const RULE_RUNS = ["[a-zà-öø-ɏ]", "[0-9]"], TINY = 2.2250738585072014e-308, SURE = 0.7;
const rounded = probability => Math.round(probability * 1e10) / 1e10;

/** A space stands for any spaces or none. A match neither starts nor ends inside a Latin word or a number. */
function rulePattern(term) {
  const before = RULE_RUNS.filter(run => one`^${run}`.test(term)).map(run => `(?<!${run})`).join("");
  const after = RULE_RUNS.filter(run => one`${run}$`.test(term)).map(run => `(?!${run})`).join("");
  return one`${before}${wordsOf(term).map(escaped).join(`[${S}]*`)}${after}`;
}

function calibrated(scores, { multi_label, calibration }) {
  const { slope, lag, offsets, scale, power, floor } = calibration, best = scores[argmax(scores)];
  if (multi_label) {
    return scores.map((score, label) => 1 / (1 + Math.exp(lag * (best - score) - slope * score - offsets[label])));
  }
  const odds = scores.map(score => Math.exp(-scale * (best - score) ** power)), total = sum(odds);
  return odds.map(each => ((1 - floor) * each) / total + floor / odds.length);
}

/** From scores to the answer: hints, calibration, the ceiling, the rules that force or bar a label, the policy. */
function judger(data) {
  const rules = data.rules.map(rule => ({
    ...rule, label: data.labels.indexOf(rule.label), start: wordsOf(rule.term)[0], found: rulePattern(rule.term),
  }));
  const { policy } = data, rest = data.multi_label ? 0 : 1 / data.labels.length;
  return ({ scores, matched }, { share, height, isFamiliar }, body) => {
    const fired = rules.filter(({ start, found }) => body.includes(start) && found.test(body));
    const [hints, always, never] = ["hint", "always", "never"].map(kind => fired.filter(each => each.rule === kind));
    for (const { label, weight } of hints) scores[label] += weight;
    const isBare = !matched && !hints.some(hint => hint.weight > 0);
    const marked = some => data.labels.map((_, label) => some.some(rule => rule.label === label));
    const barred = marked(never), favoured = marked(always), forced = favoured.map((is, label) => is && !barred[label]);
    const refusal = isBare ? "no-terms" : share < policy.min_familiarity ? "unfamiliar" : undefined;
    const { probabilities, wanted, chosen, held, reason } = (data.multi_label ? labelSet : singleLabel)({
      scores: isBare ? data.shares : scores,
      chances: isBare ? data.shares : lowered(calibrated(scores, data), height, rest),
      refusal, isFamiliar, barred, favoured, forced, calibration: data.calibration, policy,
    });
    const rule = always.find(({ label }) => forced[label] && chosen.includes(label))
      ?? never.find(({ label }) => wanted.includes(label));
    const labels = givenLabels(chosen, held, probabilities.map(rounded), data);
    const answer = { label: null, score: null, ...labels[0], matched };
    if (!labels.length) answer.reason = reason ?? (rule && !chosen.length ? "ruled-out" : "low-score");
    if (!labels.length && reason !== "no-terms" && reason !== "ruled-out") {
      answer.score = rounded(probabilities[argmax(probabilities)]);
    }
    if (rule) answer.rule = rule.term;
    if (data.multi_label) answer.labels = labels;
    return { answer, probabilities };
  };
}

/** Best first. For a label that is held back stands its nearest parent that reaches the threshold, if there is one. */
function givenLabels(chosen, held, chances, { labels, multi_label, policy }) {
  function parentOf(label) {
    for (const names of policy.parents) {
      const below = chances.filter((_, other) => names[other] === names[label]);
      const score = multi_label ? 1 - below.reduce((none, chance) => none * (1 - chance), 1) : sum(below);
      if (score >= policy.threshold) return { label: names[label], score: Math.min(score, 1) };
    }
  }
  const given = [], covers = parent => given.some(each => each.label.startsWith(parent.label + policy.level_separator));
  for (const label of chosen.toSorted((a, b) => chances[b] - chances[a])) {
    const found = held.includes(label) ? parentOf(label) : { label: labels[label], score: chances[label] };
    if (!found || given.some(each => each.label === found.label) || (held.includes(label) && covers(found))) continue;
    given.push(found);
  }
  return given.sort((a, b) => b.score - a.score);
}

// In both of these, `wanted` has the labels that would be chosen but for the never rules, and `held` those of the
// `chosen` that are under their cuts.

function singleLabel({ scores, chances, refusal, barred, favoured, forced, policy }) {
  const bestOf = allowed => argmax(scores.map((score, label) => (allowed[label] ? score : -Infinity)));
  const all = scores.map(() => true), firstWithAny = (...sets) => sets.find(set => set.includes(true));
  const allowed = firstWithAny(forced, barred.map(is => !is), all), best = bestOf(allowed);
  let probabilities = [...chances];
  if (firstWithAny(favoured, barred)) {
    const left = chances.map((chance, label) => (allowed[label] ? Math.max(chance, TINY) : 0)), total = sum(left);
    probabilities = left.map(each => each / total);
  }
  const reason = barred[best] ? "ruled-out" : forced[best] ? undefined : refusal;
  const wanted = reason === "no-terms" ? [] : [bestOf(firstWithAny(favoured, all))];
  const isOpen = label => !refusal && allowed[label] && !barred[label];
  const recalled = policy.recalled.find(({ label, least }) => isOpen(label) && probabilities[label] >= least);
  const chosen = reason ? [] : [recalled?.label ?? best];
  const held = recalled || forced[best] || probabilities[best] >= policy.least[best] ? [] : chosen;
  return { probabilities, wanted, chosen, held, reason };
}

function labelSet({ chances, refusal, isFamiliar, barred, forced, calibration, policy }) {
  const all = [...chances.keys()], best = argmax(chances);
  const isSure = label => isFamiliar || chances[label] >= SURE;
  const wanted = all.filter(label => !refusal && chances[label] > calibration.thresholds[label] && isSure(label));
  const needsOne = !refusal && isFamiliar && !calibration.may_be_empty;
  if (!wanted.length && needsOne && chances[best] >= calibration.least) wanted.push(best);
  const probabilities = chances.map((chance, label) => (barred[label] ? 0 : forced[label] ? 1 : chance));
  const kept = [...forced];
  for (const { label, least } of policy.recalled) kept[label] ||= !refusal && !barred[label] && chances[label] >= least;
  const chosen = all.filter(label => kept[label] || (wanted.includes(label) && !barred[label]));
  const held = chosen.filter(label => !kept[label] && probabilities[label] < policy.least[label]);
  return { probabilities, wanted, chosen, held, reason: chosen.length ? undefined : refusal };
}
