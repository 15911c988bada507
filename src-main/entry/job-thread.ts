import { serveJobs } from '../base/job-runner.ts';
import { JOBS } from '../daemon/jobs.ts';

export default serveJobs(JOBS);
