import { readFileSync } from 'node:fs';
import { release } from 'node:os';
import { join } from 'node:path';
import { errorMessage } from '../../../src-shared/errors.ts';
import type { Symptom } from '../../../src-shared/operations/doctor.ts';
import { toIso } from '../../base/clock.ts';
import { parseSettings } from '../../base/config/parse.ts';
import { readDaemonFile } from '../../base/daemon-file.ts';
import { readTextIfExists, unlessMissing, writeFileAtomic } from '../../base/files.ts';
import { readLogLines } from '../../base/log-reader.ts';
import { userHome } from '../../base/paths.ts';
import { createConnector } from '../agents/connector.ts';
import { redactValue } from '../privacy/redaction/redact.ts';
import { REDACTED } from '../privacy/redaction/secret-patterns.ts';
import { inspect } from '../store/capture/inspect.ts';
import { listAlerts } from '../store/runtime/alerts.ts';
import { diagnose, placeSymptom } from './doctor.ts';
import type { Surroundings } from './examination.ts';

// Some minutes of a busy session, in a file that is still small enough to attach and to read before sending.
const LOG_LINES = 300;
const MOST_ALERTS = 100;

/** Writes what a bug report needs, from files alone. Returns the path. */
export async function saveReport(surroundings: Surroundings, symptom: Symptom, cwd?: string): Promise<string> {
  const { paths, install, clock } = surroundings;
  const { node, electron } = process.versions;
  const report = {
    saved_at: toIso(clock.now()),
    versions: { hypha: install.version, install: install.kind, daemon: readDaemonFile(paths)?.version, node, electron },
    platform: { os: process.platform, release: release(), arch: process.arch },
    diagnosis: await diagnose(surroundings, placeSymptom(surroundings, symptom, cwd)),
    agents: section(() => createConnector(surroundings).list()),
    settings: section(() => parseSettings(unlessMissing(() => readFileSync(paths.config)) ?? Buffer.alloc(0))),
    alerts: section(() =>
      inspect(
        paths.stateDb,
        (state) => listAlerts(state, { limit: MOST_ALERTS, offset: 0, includeClosed: false }).alerts,
      ),
    ),
    recent_problems: section(() => readLogLines(paths, { level: 'warn' })),
    log: section(() => readLogLines(paths, { limit: LOG_LINES })),
  };
  const path = join(paths.reports, `hypha-report-${report.saved_at.replaceAll(':', '-')}.json`);
  const anonymous = anonymiser(surroundings);
  const text = JSON.stringify(
    redactValue(report),
    (_, value) => (typeof value === 'string' ? anonymous(value) : value),
    2,
  );
  writeFileAtomic(path, `${text}\n`);
  return path;
}

/** A report is wanted most when things are broken, so a part that cannot be read says so and stops no other. */
function section<Value>(read: () => Value): Value | { unreadable: string } {
  try {
    return read();
  } catch (error) {
    return { unreadable: errorMessage(error) };
  }
}

function anonymiser({ paths, env }: Surroundings): (text: string) => string {
  const tokens = [readDaemonFile(paths)?.auth_token, section(() => readTextIfExists(paths.hookToken)?.trim())];
  const home = userHome(env).replace(/[/\\]+$/, '');
  // Agents name a project's history folder by its path, with dashes for all but letters and digits.
  const homes = [home, home.replaceAll('\\', '/'), home.replace(/[^a-z\d]/gi, '-')];
  const swaps = [...tokens.map((token) => [token, REDACTED] as const), ...homes.map((path) => [path, '~'] as const)];
  return (text) =>
    swaps.reduce((rest, [from, to]) => (from && typeof from === 'string' ? rest.replaceAll(from, to) : rest), text);
}
