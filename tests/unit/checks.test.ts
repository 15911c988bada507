import { expect, test } from 'vitest';
import { checksIn } from '../../src-main/daemon/memory/digest/checks.ts';

test.each([
  ['mise run fmt && mise run lint 2>&1 | tail -20', ['format: mise run fmt', 'lint: mise run lint']],
  ['timeout 60 uv run pytest -k "a|b" > out.txt', ['test: uv run pytest -k "a|b"']],
  ['CI=1 pnpm --filter web exec tsc --noEmit', ['types: CI=1 pnpm --filter web exec tsc --noEmit']],
  ['./gradlew :app:assembleDebug; make -j8', ['build: ./gradlew :app:assembleDebug', 'build: make -j8']],
  [
    'bundle exec rspec spec/tax_spec.rb || cargo clippy',
    ['test: bundle exec rspec spec/tax_spec.rb', 'lint: cargo clippy'],
  ],
  ['bash scripts/run-tests.sh', ['test: bash scripts/run-tests.sh']],
  ['git commit -m "fix; npm test"', []],
  ["cat > notes <<'EOF'\nnpm test\nEOF", []],
  ['ls build && test -f x && rm -r build', []],
  ['npm install jest; pytest --version; npm view react@latest', []],
  ['docker pull latest', []],
  ['node tests/seed.js', []],
  ['API_KEY=[redacted] npm test', []],
])('%j', (line, expected) => {
  expect(checksIn(line).map(({ kind, command }) => `${kind}: ${command}`)).toEqual(expected);
});
