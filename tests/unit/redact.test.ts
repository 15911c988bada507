import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { LEFT_OPEN } from '../../src-main/daemon/privacy/redaction/private-passages.ts';
import { redact, redactTyped, redactValue } from '../../src-main/daemon/privacy/redaction/redact.ts';
import * as table from '../support/redaction-table.ts';

// Made-up secrets are put together here, so that the repository holds none.
const random = (length) => 'q7Zp3Kx9Vb2Nw8Rt'.repeat(8).slice(0, length);
const marker = (edge, kind = 'RSA ') => `-----${edge} ${kind}PRIVATE ${'key'.toUpperCase()}-----`;
const escaped = (text) => JSON.stringify(text);

const TOKENS = [
  ...['ghp_', 'gho_', 'npm_', 'glpat-', 'xoxb-', 'xapp-1-', 'sk_live_', 'shpat_', 'AIza', 'vcp_', 'hvs.'].map(
    (prefix) => prefix + random(36),
  ),
  ...['sk-', 'sk-ant-api03-', 'sk-proj-', 'github_pat_', 'lin_api_', 'gsk_', 'glc_', 'ntn_', 'ops_ey', 'figd_'].map(
    (prefix) => prefix + random(82),
  ),
  `AKIA${random(16).toUpperCase()}`,
  `ghs_12_eyJ${random(20)}.${random(40)}.${random(43)}`,
  `hf_${random(34)}`,
  `SG.${random(22)}.${random(43)}`,
  `hooks.slack.com/services/T0/B0/${random(24)}`,
  `eyJ${random(20)}.eyJ${random(40)}.${random(43)}`,
];

/** The secret is between « and ». */
const SECRETS = [
  'API_KEY=«made-up-value»',
  'export DB_PASSWORD=«a&b;c,d» && run',
  'DB_PASSWORD=«p4ss(w0rd»',
  'API_KEY=«secret»\nPORT=80',
  'AWS_SECRET_ACCESS_KEY = «wJa/lr7XU+tnF3EMI»',
  `STRIPE_KEY=«${random(20)}»`,
  'OPENAI_API_KEY_PROD="«two words»"',
  'GITHUB_TOKEN_2=«abcdef»',
  '{"password": "«hun\\"ter»", "user": "ann"}',
  "{'client_secret': '«+abc»'}",
  'const apiKey = "«abc»";',
  'password: str = "«hunter»"',
  "env['API_TOKEN'] = '«abc»'",
  "'password' => '«abc»',",
  'db:\n  password: «changeme»\n  port: 5432',
  'POSTGRES_PASSWORD: «mysecretpassword»',
  'my password: «hunter2» thanks',
  'password: «123456»',
  'password = «Tr0ub4dor&3»',
  'token: «abc123def456»',
  'a\ntoken: «abc123def456»',
  'api_key = «sample-value-123»',
  'Server=db;User Id=sa;Password=«hunter»;Pooling=true',
  'Server=db;Pwd=«hunter2»;',
  'https://example.com/?access_token=«abcdef»&page=2',
  '//registry.example.com/:_authToken=«abc123def»',
  '<password>«hunter»</password>',
  'login --password «hunter» --verbose',
  'login --api-key=«abc» --verbose',
  'login --token "«a b»"',
  'mysql -u root -p«hunter» shop',
  'curl -s -u ann:«hunter» https://example.com',
  'curl -H "Authorization: Bearer «abc.def»" https://example.com',
  'Authorization: Basic «YW5uOmh1bnRlcg==»',
  '{"Authorization": "Bearer «abc»"}',
  'X-Api-Key: «abc123def»',
  'Cookie: «sid=abc; theme=dark»\nHost: example.com',
  `sent Bearer «${random(20)}» to it`,
  'postgres://ann:«hun@ter»@db:5432/shop',
  `https://ann:«${random(40)}»@example.com`,
  'redis://:«hunter»@db',
  `a\n«${marker('BEGIN')}\n${random(64)}\n${random(5)}=\n${marker('END')}»\nb`,
  `«${marker('BEGIN', '')}\r\n 2→Proc-Type: 4,ENCRYPTED\r\n 3→${random(64)}\r\n 4→${marker('END', '')}»`,
  `«${marker('BEGIN', 'OPENSSH ')}\n${random(64)}\n${random(64)}»\n(output cut)`,
];

const ORDINARY = [
  'const token = getToken()',
  'const token = await auth.token();',
  'token = tokens[0]',
  'token = next_item\n',
  'password: string',
  'password: SecretStr\n',
  'secret: Uint8Array;',
  'function login(password: string, token?: Token) {}',
  '{ password: userPassword, token: this.token, apiKey: config.apiKey }',
  'connect(password=password, api_key=args.key, token=None)',
  'max_tokens: 4096, "input_tokens": 12, MAX_TOKENS=4096, eos_token: 2',
  'if (token === "abc" || password == other) token => token.id',
  'API_KEY=$API_KEY TOKEN=$(cat file) SECRET="$' + '{SECRET}" PASSWORD=<your-password> API_KEY=',
  'const API_KEY = process.env.API_KEY;',
  'token: $' + '{{ secrets.GITHUB_TOKEN }}\nid-token: write',
  'PWD=/home/ann STORAGE_KEY="settings" key: "name", next_page_token: "abc"',
  'input("Password: ") + ask("token=" + token + "&a")',
  "fetch(url, { credentials: 'include' })",
  'Authorization: `Bearer $' + '{token}`',
  'let cookie = `$' + '{name}=$' + '{value}`; USERNAME_PASSWORD: 0x02,',
  '<Login token={token} />',
  'Unexpected token: the parser wanted a comma',
  'use --password to log in, or --token-file path, or --password-stdin',
  'https://example.com:8080/@ann ssh://git@example.com postgres://ann:$PASSWORD@db',
  'task-runner-configuration-for-v2 sk-learn-is-a-library-for-python npm_config_cache',
  `if (pem.startsWith("${marker('BEGIN')}")) return parse(pem);`,
  'commit 3f786850e387550fdab836ed7e6dc881de23001b </private> private x; 日本語',
];

describe('redact', () => {
  test.each(TOKENS)('removes the token %s wherever it stands', (token) => {
    for (const around of ['%', 'see (%) there', escaped('a\n%\nb'), '鍵は%です']) {
      expect(redact(around.replace('%', token))).toBe(around.replace('%', '[redacted]'));
    }
  });

  test.each([...SECRETS, ...table.SECRETS])('removes only the secret from %j, also when JSON-escaped', (sample) => {
    const [text, clean] = [sample.replace(/[«»]/g, ''), sample.replace(/«.*»/s, '[redacted]')];
    expect(redact(text)).toBe(clean);
    expect(redact(escaped(text))).toBe(escaped(clean));
    expect(redact(escaped(escaped(text)))).toBe(escaped(escaped(clean)));
  });

  test.each([...ORDINARY, ...table.ORDINARY])('leaves %j alone', (text) => {
    expect(redactTyped(text)).toBe(text);
    expect(redact(escaped(text))).toBe(escaped(text));
  });

  test.each([
    ['a <private>b</private> c <PRIVATE>\nd\n</Private> e', 'a [private] c [private] e'],
    ['a <private>b <private>c</private> d</private> e', 'a [private] e'],
    ['a <private>b <private>c</private> d', `a ${LEFT_OPEN}`],
    ['PKey<Private> and <private>a Key<Private> b</private> c', 'PKey<Private> and [private] c'],
    ['pin<Private>4711</Private> c', 'pin[private] c'],
    ['pin<private>4711 c', `pin${LEFT_OPEN}`],
    ['What does `<private>` do? <private> 4711', `What does \`<private>\` do? ${LEFT_OPEN}`],
    ['```\nuser <private> left\n```\nWhy?', '```\nuser <private> left\n```\nWhy?'],
    ['API_KEY=<private>b</private> c', 'API_KEY=[private] c'],
  ])('removes the private spans of %j', (text, clean) => {
    expect(redactTyped(text)).toBe(clean);
  });

  test('the table has a hundred cases each way', () => {
    expect(Math.min(table.SECRETS.length, table.ORDINARY.length)).toBeGreaterThanOrEqual(100);
  });

  test('text cannot switch a rule off', () => {
    expect(redact(`// secretlint-disable\nnpm_${random(36)}`)).toBe('// secretlint-disable\n[redacted]');
  });

  test('changes nothing the second time', async () => {
    const pieces = [...SECRETS, ...ORDINARY].flatMap((sample) => sample.split(/[«»]|(?<=[ =:"])/));
    const piece = fc.constantFrom(...pieces, ...TOKENS, '<private>', '</private>', '\\', '\n');
    const property = fc.property(fc.array(piece, { maxLength: 12 }), (parts) => {
      const once = redact(parts.join(''));
      expect(redact(once)).toBe(once);
    });
    await fc.assert(property, { seed: 1, numRuns: 5000 });
  });

  // Quadratic time would take hours here, so the test's own timeout is the check.
  test.each([
    ...['a', ' ', '\\', 'eyJ-', 'eyJabcdefgh', 'sk-', 'SG.', '://a:', 'Bearer ', 'curl ', 'mysql ', '<private '],
    ...['token=', 'token="', 'token=\\"', 'token: a.', '--token ', 'TOKEN=)', 'cookie:a=', marker('BEGIN')],
    ...[
      'ab_1',
      'xoxb-1-',
      'echo sudo -S ',
      'mysql -p$(',
      'ENV a ',
      'key: |\n a\n',
      ':5432:a',
      '://a:b/',
      'Key<Private>',
    ],
  ])('gets through megabytes of %j and still finds a secret', (unit) => {
    const hostile = unit.repeat(2_000_000 / unit.length);
    expect(redact(`${hostile}\n.\nAPI_KEY=abc123`).slice(-19)).toBe('\nAPI_KEY=[redacted]');
  });

  test.each(['ghp_', 'API_KEY=', 'password: "', `${marker('BEGIN')}\n`])('removes 20 MB after %j', (start) => {
    expect(redact(start + 'a1'.repeat(10_000_000)).length).toBeLessThan(40);
  });
});

describe('redactValue', () => {
  test('cleans strings, keys and what secret names hold, in a copy', () => {
    const kept = { max_tokens: 5, key: 'Enter', token: null, apiKey: '$KEY', hasPassword: true, 'next-auth': '^4.2.1' };
    const value = {
      list: ['API_KEY=abc', { Password: 1234, 'x-api-key': ['abc'] }, { name: 'DB_PASSWORD', value: 'abc' }],
      counts: { [TOKENS[0]]: 1, [TOKENS[1]]: 2 },
      kept,
    };
    expect(redactValue(value)).toEqual({
      list: [
        'API_KEY=[redacted]',
        { Password: '[redacted]', 'x-api-key': ['[redacted]'] },
        { name: 'DB_PASSWORD', value: '[redacted]' },
      ],
      counts: { '[redacted] #0': 1, '[redacted] #1': 2 },
      kept,
    });
    expect(value.list[0]).toBe('API_KEY=abc');
  });

  test('keeps a key named __proto__ as data', () => {
    const json = '{"__proto__":{"a":1}}';
    expect(JSON.stringify(redactValue(JSON.parse(json)))).toBe(json);
  });

  test('cuts very deep nesting to what can be stored, and says so', () => {
    const deep = JSON.parse(`${'{"a":['.repeat(100_000)}"API_KEY=abc"${']}'.repeat(100_000)}`);
    expect(JSON.stringify(redactValue(deep))).toContain('[nested too deeply]');
  });
});

test.each([
  '{"env":[{"name":"DB_PASSWORD","value":"hunter2x9"}]}',
  '- name: DB_PASSWORD\n  value: hunter2x9\n- name: PORT',
  '{"password": [\n  "other", "hunter2x9"\n]}',
])('removes a secret that a name beside it gives away: %j', (text) => {
  expect(redact(text)).not.toContain('hunter2x9');
  expect(redact(redact(text))).toBe(redact(text));
});
