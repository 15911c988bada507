export { default } from '../../../src-main/entry/job-thread.ts';
