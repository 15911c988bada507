import { serveJobs } from '../../../src-main/base/job-runner.ts';

export const JOBS = {
  echo: (text: string) => text,
  hang: (_: null) => new Promise(() => {}),
  fail: (code: string) => Promise.reject(Object.assign(new Error('It failed'), { code })),
  exit: (code: number) => process.exit(code),
};

export default serveJobs(JOBS);
