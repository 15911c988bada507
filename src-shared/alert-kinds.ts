export const SEVERITIES = ['info', 'warning', 'error'] as const;
export type Severity = (typeof SEVERITIES)[number];

export interface AlertTraits {
  title: string;
  severity: Severity;
  /** Set when each repeat matters: one that comes after an acknowledgement opens a new alert. */
  incident?: true;
}

/** Alerts are data: what each kind is called and how much it matters. */
export const ALERT_KINDS = {
  daemon_crashed: { title: 'The daemon crashed', severity: 'error', incident: true },
  daemon_hung: { title: 'The daemon stopped answering', severity: 'error', incident: true },
  update_failed: { title: 'The update failed', severity: 'error', incident: true },
  intent_malformed: { title: 'A request file was not understood', severity: 'warning', incident: true },
  intent_failed: { title: 'A request could not be carried out', severity: 'error' },
  intent_looping: { title: 'A request keeps coming back', severity: 'error' },
  embeddings_failed: { title: 'Semantic search is falling behind', severity: 'warning' },
  embeddings_unavailable: { title: 'The built-in model cannot load', severity: 'warning' },
  model_download_failed: { title: 'The model for semantic search was not downloaded', severity: 'warning' },
  recall_failed: { title: 'Memory cannot be recalled', severity: 'warning' },
  recall_late: { title: 'Memory comes too late for agents', severity: 'warning' },
  recall_by_words: { title: 'Prompts are matched by words alone', severity: 'warning' },
  rules_unchecked: { title: 'Rules went unchecked', severity: 'warning', incident: true },
  pins_overflow: { title: 'Some pins do not fit in the briefing', severity: 'warning' },
  config_invalid: { title: 'Settings have a mistake', severity: 'warning', incident: true },
  exclusions_kept: { title: 'Exclusions have gone from the settings', severity: 'warning' },
  port_taken: { title: 'The chosen port is taken', severity: 'warning' },
  job_failed: { title: 'Background work failed', severity: 'warning' },
  log_unwritable: { title: 'The log cannot be written', severity: 'warning' },
  launchers_unwritable: { title: 'Launchers cannot be written', severity: 'error' },
  disk_full: { title: 'The disk is full', severity: 'error' },
  home_read_only: { title: "Hypha's home is read-only", severity: 'error' },
  clock_jumped: { title: 'The clock has jumped', severity: 'warning' },
  database_locked: { title: 'A database is locked', severity: 'error' },
  database_missing: { title: 'A database was missing', severity: 'error', incident: true },
  database_replaced: { title: 'A database was deleted or replaced', severity: 'error' },
  database_damaged: { title: 'A database is damaged', severity: 'error' },
  database_unavailable: { title: 'A database cannot be opened', severity: 'error' },
  backup_failed: { title: 'A backup failed', severity: 'warning' },
  backup_overdue: { title: 'Backups are overdue', severity: 'error' },
  restore_failed: { title: 'A restore failed', severity: 'error', incident: true },
  sync_failing: { title: 'Sync cannot go on', severity: 'warning' },
  sync_damaged: { title: 'Synced records are damaged or missing', severity: 'warning', incident: true },
  sync_waiting: { title: 'Synced records are waiting', severity: 'warning' },
  change_unfinished: { title: 'A move or deletion is unfinished', severity: 'error' },
  purge_incomplete: { title: 'A purge did not reach a file', severity: 'warning', incident: true },
  purged_by_teammate: { title: 'A teammate purged a string', severity: 'info', incident: true },
  capture_failed: { title: 'Events cannot be stored', severity: 'error' },
  capture_stalled: { title: 'Capture has stalled', severity: 'error' },
  event_set_aside: { title: 'An event was not understood', severity: 'warning', incident: true },
  event_too_large: { title: 'An event was too large', severity: 'warning', incident: true },
  transcript_damaged: { title: 'A transcript has damaged lines', severity: 'warning', incident: true },
  transcript_unreadable: { title: 'A transcript cannot be read', severity: 'warning' },
  format_changed: { title: 'A transcript format has changed', severity: 'warning' },
  following_failed: { title: 'Transcripts cannot be followed', severity: 'warning' },
  memories_unreadable: { title: "An agent's memories cannot be read", severity: 'warning' },
  watch_degraded: { title: 'File changes are found by polling only', severity: 'warning' },
  watch_deferred: { title: 'The index is waiting for git', severity: 'warning' },
  watch_failed: { title: 'The index is falling behind the code', severity: 'warning' },
  watch_folder_missing: { title: 'A watched folder is missing', severity: 'warning' },
  manifest_malformed: { title: 'Imports may be missing from the index', severity: 'warning' },
  auto_reconcile_conflict: { title: 'The map of blocks could not be refreshed', severity: 'warning' },
  co_change_prediction: { title: 'A file that usually changes with this one did not', severity: 'info' },
  untouched_test_companion: { title: 'A file changed, and its test did not', severity: 'info' },
  trust_drop: { title: 'A file keeps needing fixes', severity: 'info' },
  tremor_hotspot: { title: 'A file is changing faster and faster', severity: 'info' },
  graph_vs_disk_drift: { title: 'An indexed file has vanished', severity: 'info' },
  task_invalid: { title: 'A task has a mistake', severity: 'warning' },
  task_failed: { title: 'A task failed', severity: 'warning' },
  work_set_aside: { title: 'A task has set work aside', severity: 'warning' },
  distilling_stalled: { title: 'Sessions are not being distilled', severity: 'warning' },
  history_undistilled: { title: 'Imported history can be distilled', severity: 'info' },
  provider_unavailable: { title: 'A model provider keeps failing', severity: 'warning' },
  spending_capped: { title: 'The daily cap has been reached', severity: 'warning' },
  spore_disputed: { title: 'A change to your memory is proposed', severity: 'warning', incident: true },
  rules_affected: { title: 'Rules were ended or altered', severity: 'warning', incident: true },
  rule_changed: { title: 'A rule was added or removed', severity: 'warning', incident: true },
  skill_outdated: { title: 'A skill no longer fits the code', severity: 'info' },
  skill_copy_failed: { title: 'A skill cannot be installed or removed', severity: 'warning' },
  skill_drafted: { title: 'A skill awaits your approval', severity: 'info' },
} as const satisfies Record<string, AlertTraits>;

export type AlertKind = keyof typeof ALERT_KINDS;

/** A stored alert may be of a kind that only another version knows. */
export function alertTitle(kind: string): string {
  return Object.hasOwn(ALERT_KINDS, kind) ? ALERT_KINDS[kind as AlertKind].title : kind;
}
