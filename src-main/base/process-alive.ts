import { errorCode, readTextIfExists } from './files.ts';

/** A zombie counts as gone: its parent may be waiting for us, or, in a container, may never collect it. */
export function isProcessAlive(pid: number): boolean {
  try {
    process.kill(pid, 0);
    return !/^State:\s+Z/m.test(readTextIfExists(`/proc/${pid}/status`) ?? '');
  } catch (error) {
    return errorCode(error) !== 'ESRCH';
  }
}
