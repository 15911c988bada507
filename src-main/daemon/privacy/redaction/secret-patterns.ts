// Secrets that their shape gives away. Two rules keep the scans fast and linear: a pattern starts
// with a literal, and a repeat is either bounded or followed by nothing that can fail.

import { replaceSecretlintTokens } from './secretlint.ts';
import type { Step } from './steps.ts';

export const REDACTED = '[redacted]';

const raw = String.raw;
const ALNUM = '[A-Za-z0-9]';
const WORD = '[A-Za-z0-9_]';
const BASE64 = raw`[\w+/=-]`;
const DOTTED = raw`[\w.-]`;
const URL_SAFE = raw`[\w-]`;

/** `{n,}` would keep a backtracking entry for each character, and overflow on megabytes. */
function atLeast(count: number, characters: string): string {
  return `${characters}{${count}}${characters}*`;
}

const WITH_DIGIT = raw`(?=[\w-]{0,80}\d)`;

/** The prefixes are literal, with spaces between them. The rest is a pattern. */
type Token = [prefixes: string, rest: string];

// A long name in code has no digit among its first letters and digits, or is broken up by `_` or `-`.
const RANDOM_TAIL = raw`(?=[\w-]{0,60}?${ALNUM}{16})${WITH_DIGIT}${atLeast(20, URL_SAFE)}`;

/** Tokens that secretlint lacks, or knows at only some of their lengths. */
const TOKENS: Record<string, Token> = {
  'Google client secret': ['GOCSPX-', atLeast(24, URL_SAFE)],
  'Google access token': ['ya29.', atLeast(30, DOTTED)],
  'GitHub app': ['ghs_', raw`\d{1,20}_${atLeast(20, DOTTED)}`],
  GitHub: ['ghp_ gho_ ghu_ ghs_ ghr_', atLeast(30, WORD)],
  'GitHub, fine-grained': ['github_pat_', atLeast(40, WORD)],
  GitLab: ['glpat- gldt- glrt- glptt- glcbt- gloas-', raw`${atLeast(20, URL_SAFE)}(?:\.\w+){0,2}`],
  Groq: ['gsk_', atLeast(40, ALNUM)],
  'Model providers': ['sk-', `(?:(?:ant|proj|svcacct|admin)-|${WITH_DIGIT})${atLeast(20, URL_SAFE)}`],
  Stripe: ['sk_live_ sk_test_ rk_live_ rk_test_', atLeast(16, ALNUM)],
  'Stripe webhook': ['whsec_', atLeast(24, BASE64)],
  Slack: ['xoxa- xoxb- xoxe- xoxo- xoxp- xoxr- xoxs- xapp-', WITH_DIGIT + atLeast(10, URL_SAFE)],
  'Slack webhook': ['hooks.slack.', `com/(?:services|workflows|triggers)/${atLeast(20, BASE64)}`],
  PyPI: ['pypi-', `AgE${atLeast(40, URL_SAFE)}`],
  SendGrid: ['SG.', raw`[\w-]{16,128}\.${atLeast(16, URL_SAFE)}`],
  '1Password': ['ops_', `ey${atLeast(40, BASE64)}`],
  'Hugging Face': ['hf_', raw`${ALNUM}{34}\b`],
  Notion: ['ntn_', atLeast(40, ALNUM)],
  'HashiCorp Vault': ['hvs. hvb. hvr.', atLeast(24, URL_SAFE)],
  Docker: ['dckr_pat_ dckr_oat_', atLeast(24, URL_SAFE)],
  Cloudflare: ['cfk_ cfut_ cfat_', atLeast(40, ALNUM)],
  Tailscale: ['tskey-', WITH_DIGIT + atLeast(20, URL_SAFE)],
  'xAI, Perplexity, NVIDIA, Pulumi, Postman': ['xai- pplx- nvapi- pul- PMAK-', RANDOM_TAIL],
  'Supabase, Replicate, Fireworks, RubyGems': ['sbp_ sb_secret_ r8_ fw_ rubygems_', RANDOM_TAIL],
  PlanetScale: ['pscale_pw_ pscale_tkn_ pscale_oauth_', RANDOM_TAIL],
  Sentry: ['sntrys_ sntryu_', atLeast(40, BASE64)],
  Doppler: ['dp.st. dp.pt. dp.ct. dp.sa.', atLeast(40, DOTTED)],
  age: ['AGE-SECRET-KEY-', `1${atLeast(40, ALNUM)}`],
  "Hypha's sync key": ['hypha-key1-', atLeast(40, URL_SAFE)],
  DigitalOcean: ['dop_v1_ doo_v1_ dor_v1_', atLeast(64, ALNUM)],
  'AWS key id': ['AKIA ASIA ABIA ACCA AGPA AIDA AROA AIPA ANPA ANVA', raw`[A-Z0-9]{16}\b`],
  'AWS key id, older': ['A3T', raw`[A-Z0-9]{17}\b`],
  'Google API key': ['AIza', atLeast(35, URL_SAFE)],
  Atlassian: ['ATATT3', atLeast(40, BASE64)],
  // The look back stops a long run of `eyJ-` from being scanned again from each one.
  JWT: ['eyJ', raw`(?<![_-]eyJ)${atLeast(8, URL_SAFE)}\.${atLeast(2, URL_SAFE)}\.[\w-]*(?:\.[\w-]+\.[\w-]+)?`],
};

const ANY_TOKEN = Object.values(TOKENS)
  .map(([prefixes, rest]: Token): string => `(?:${prefixes.replaceAll('.', '\\.').replaceAll(' ', '|')})${rest}`)
  .join('|');
// A token starts a word, or follows the letter of an escaped line break or tab.
const TOKEN = new RegExp(raw`\b([nrt](?<=\\.)|_)?(?:${ANY_TOKEN})`, 'g');

// A password may hold an `@`, so the match runs to the last one.
const URL_PASSWORD = /(:\/\/[^\s:/?#"'`\\]{0,128}:)([^\s/"'`\\]{1,512}|[^\s:@"'`\\]{1,128})(?=@[\w[$<{])/g;
const URL_TOKEN = /:\/\/(?=[\w-]{0,80}\d|[\w-]{20,256}:x-oauth)[\w-]{20,256}(?=(?::(?:x-oauth-basic)?)?@)/g;
// A variable, or a port with what follows it.
const URL_PLACEHOLDER = /^(?:\$\{.*\}|\$[A-Z_]+|\{.*\}|<.*>|%s|\d+[?#,].*|(?:\d*|[$%{<].*|[A-Z_]*PORT|port)\/.*)$/;
const TELEGRAM_TOKEN = /\d{8,12}:AA[\w-]{30}[\w-]*/g;
const BEARER = /([Bb]earer )(?=[\w.~+/-]{0,64}\d)[\w.~+/-]{16}[\w.~+/=-]*/g;

const KEY_BEGIN = /-----BEGIN [A-Z0-9 ]{0,24}PRIVATE KEY(?: BLOCK)?-----/g;
const KEY_END = /-----END [A-Z0-9 ]{0,24}PRIVATE KEY(?: BLOCK)?-----/y;
// A key's next line of base64 or header, after a line break and whatever quotes or numbers it.
const KEY_LINE =
  /(?:\\+[nrt]|[^A-Za-z]){0,64}?(?:[A-Za-z0-9+/]{16}[A-Za-z0-9+/=]*|(?:Proc-Type|DEK-Info|Version|Comment): [^\n\\]*)/y;
// The last line may be short, so whatever lies between it and a nearby end marker goes too.
const KEY_TAIL_CHARS = 160;

export const SHAPE_STEPS: Step[] = [
  { clues: ['PRIVATE KEY'], redact: redactPrivateKeys },
  {
    clues: Object.values(TOKENS).flatMap(([prefixes]) => prefixes.split(' ')),
    redact: (text) => text.replace(TOKEN, `$1${REDACTED}`),
  },
  { redact: (text) => replaceSecretlintTokens(text, REDACTED) },
  { clues: [':AA'], redact: (text) => text.replace(TELEGRAM_TOKEN, REDACTED) },
  { clues: ['Bearer '], redact: (text) => text.replace(BEARER, `$1${REDACTED}`) },
  { clues: ['://'], redact: redactAddresses },
];

function redactAddresses(text: string): string {
  if (!text.includes('@')) return text;
  return text
    .replace(URL_TOKEN, `://${REDACTED}`)
    .replace(URL_PASSWORD, (whole: string, before: string, password: string): string =>
      URL_PLACEHOLDER.test(password) ? whole : before + REDACTED,
    );
}

/** A block that was cut short ends with its base64; a marker with no key after it is left. */
function redactPrivateKeys(text: string): string {
  let kept = '';
  let from = 0;
  for (const begin of text.matchAll(KEY_BEGIN)) {
    if (begin.index < from) continue;
    const body = begin.index + begin[0].length;
    let end = body;
    for (let next = endOf(KEY_LINE, text, end); next; next = endOf(KEY_LINE, text, end)) end = next;
    const tail = text.slice(end, end + KEY_TAIL_CHARS);
    const marker = tail.indexOf('-----END ');
    if (end === body && !/^(?:\s|\\+[nr])+[\w+/=]/.test(tail.slice(0, Math.max(marker, 0)))) continue;
    kept += text.slice(from, begin.index) + REDACTED;
    from = (marker >= 0 && endOf(KEY_END, text, end + marker)) || end;
  }
  return kept + text.slice(from);
}

/** Where a sticky pattern's match at `index` ends, or 0 if there is none. */
export function endOf(pattern: RegExp, text: string, index: number): number {
  pattern.lastIndex = index;
  return pattern.test(text) ? pattern.lastIndex : 0;
}
