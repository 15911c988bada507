import type { Connector } from '../agents/connector.ts';
import type { Capture } from '../capture/capture.ts';
import type { CaptureContext } from '../capture/jobs.ts';
import type { Prober } from '../diagnose/probe.ts';
import type { Harness } from '../harness/harness.ts';
import type { Memory } from '../memory/memory.ts';
import type { Guarded } from '../privacy/privacy.ts';
import type { Runtime } from '../runtime/context.ts';
import type { Host } from '../runtime/host.ts';
import type { Sync } from '../sync/sync.ts';
import type { UpkeepContext } from '../upkeep/context.ts';
import type { Upkeep } from '../upkeep/upkeep.ts';
import type { AnchoringContext } from '../watcher/anchors/anchoring.ts';
import type { Code } from '../watcher/watcher.ts';
import type { Auth } from './auth.ts';

/** What routes and handlers work with. */
export interface Services extends Runtime, Guarded {
  jobs: CaptureContext['jobs'] & UpkeepContext['jobs'] & AnchoringContext['jobs'];
  host: Host;
  auth: Auth;
  capture: Capture;
  upkeep: Upkeep;
  sync: Sync;
  memory: Memory;
  code: Code;
  harness: Harness;
  connector: Connector;
  prober: Prober;
  startedAt: string;
  port: number;
}
