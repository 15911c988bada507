// Tells a secret from the code, prose or placeholder that may follow the same name.

import { isPasswordName } from './secret-names.ts';

/** Enough of a value to judge it by. Reading all of each would take quadratic time. */
export const JUDGED_CHARS = 128;

const PLACEHOLDER =
  /^(?:\W*|\[(?:redacted|private)\]|\$\{.*\}|\$\(.*|\$[A-Z_][A-Z\d_]*|\$[a-z_]+|\{\{.*\}\}|\{[\w.]+\}|#\{.*|\\+\(.*|<%.*|<[\w -]+>|%\w+%|%s)$/;
const KEYWORD =
  /^(?:true|false|null|nil|none|undefined|yes|no|on|off|str|string|number|bool|boolean|int|bytes|any|unknown|never|void|object|text|required|optional|include|omit|same-origin|write|read|inherit|await|new|bearer|basic)\W?$/i;
const BRACKET_OR_PATH = /^(?:[$#][{(]|[{[(]|\.{0,2}\/\w+\/|~\/)/;
const CALL_OR_INDEX = /^[\w$.?!:*>-]+[([]/;
// Such as `p4ss(w0rd`: a digit, then a bracket that never closes.
const BRACKET_IN_PASSWORD = /^[^([]*\d[^([]*[([][^()[\]]*[\d@#%^!][^()[\]]*$/;
const KNOWN_OBJECT = /^(?:process\.env|import\.meta|os\.environ|self|this)\./;
const MEMBER = /^[-+!*&]*[A-Za-z_$@][\w$]*(?:(?:[?!]?\.|::|->)[A-Za-z_$#][\w$]*)+[!?.]?$/;
const TYPE_OR_CONSTANT = /^(?:[A-Z][a-z]+\d*(?:[A-Z][a-z]+)+|[uif]\d+|0x\w{1,4}|(?:token|key|secret)_?\d)$/;
const VARIABLE = /(?:^|_)(?:token|key|secret|password|pwd)$|[a-z][A-Z]|^[A-Z_]+$|^[A-Z][a-z]+$/;
const VERSION =
  /^(?:(?:[\^~v]|[<>]=? ?)?\d{1,4}(?:\.(?:\d{1,4}|[x*])){1,2}(?:[-+][\w.]{1,30})?|[\^~]\d{1,3}|latest|(?:workspace|npm|file|link|catalog|github):[^\s"]*)(?![^\s"'\\,(])/;
const COMMAND = /^(?:node|npm|npx|pnpm|yarn|bunx?|deno|tsx|ts-node|jest|vitest|mocha|playwright|python3?|bash|sh) \S/;
const ENDS_STATEMENT = /^(?:[ \t]*(?:$|[\r\n"'#]|\\+[nr"])|;\w)/;

/** True for a value that only stands in for a secret: `$TOKEN`, `<your key>`, `***`, `null`. */
export function isPlaceholder(value: string): boolean {
  return value.length <= JUDGED_CHARS && (PLACEHOLDER.test(value) || KEYWORD.test(value));
}

/** True where a name such as `next-auth` or `generate-token` is a package with its version, or a script with its command. */
export function isManifestValue(name: string, value: string): boolean {
  if (name !== name.toLowerCase()) return false;
  return COMMAND.test(value) || (isPasswordName(name) && !name.includes('-') ? /^[\^~]\d+\.\d/ : VERSION).test(value);
}

/** Long, unbroken and switching between letters and digits as no identifier does. */
export function looksRandom(word: string): boolean {
  return word.length >= 12 && !/[([{]/.test(word) && (word.match(/\d[A-Za-z]/g)?.length ?? 0) >= 3;
}

/** True for an unquoted word that is no secret in any syntax. */
export function isExpression(word: string): boolean {
  if (looksRandom(word)) return false;
  if (CALL_OR_INDEX.test(word)) return !BRACKET_IN_PASSWORD.test(word);
  return isPlaceholder(word) || BRACKET_OR_PATH.test(word) || KNOWN_OBJECT.test(word);
}

/** Tells `password: hunter2` in YAML or a log from `password: userPassword,` in code. */
export function isLiteral(name: string, separator: string, word: string, after: string): boolean {
  const isPassword = isPasswordName(name);
  if (looksRandom(word)) return true;
  if (MEMBER.test(word) || TYPE_OR_CONSTANT.test(word)) return false;
  // People choose short passwords, but no service issues a short token.
  const longEnough = word.length >= (isPassword ? 4 : 6);
  if (/\d|\w[@#%^*+/=]|!\w/.test(word.replace(/^[-+!*@]+/, ''))) return longEnough;
  // Only letters are left. As a value they end their line, and do not read like a variable.
  const mayBeAssignedCode = !isPassword && separator.includes(' =');
  return (
    longEnough && /^[\w-]+!?$/.test(word) && ENDS_STATEMENT.test(after) && !VARIABLE.test(word) && !mayBeAssignedCode
  );
}
