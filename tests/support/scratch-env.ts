import { mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

/** Variables through which Hypha, git or an agent could find the developer's own settings and keys. */
const PERSONAL =
  /^(XDG_|GIT_|CLAUDE|ANTHROPIC_|CLINE_|CODEX_|OPENAI_|GEMINI_|GOOGLE_|COPILOT_|OPENCODE_|KILO_|PI_|QWEN_|CURSOR_|VSCODE_|ENGRAM_|HYPHA_(?!TEST_)|(LOCAL)?APPDATA$)/;

/** Points this process, and whatever it starts, at an empty home. Returns the function that undoes it. */
export function enterScratchHome(): () => void {
  // The native one also spells out Windows' short names, as Hypha does.
  const home = realpathSync.native(mkdtempSync(join(tmpdir(), 'hypha-home-')));
  const scratch = { HOME: home, USERPROFILE: home, HYPHA_HOME: join(home, '.hypha') };
  const displaced = Object.entries(process.env).filter(([name]) => PERSONAL.test(name) || name in scratch);
  for (const [name] of displaced) delete process.env[name];
  Object.assign(process.env, scratch);

  return () => {
    Object.assign(process.env, Object.fromEntries(displaced));
    rmSync(home, { recursive: true, force: true, maxRetries: 5 });
  };
}
