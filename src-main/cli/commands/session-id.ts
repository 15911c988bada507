import type { CliContext } from '../context.ts';

/** Completes `--session` for a command that runs here, where the daemon's dispatcher does not see it. */
export async function withWholeSessionId<Input extends { session?: string }>(
  { paths }: CliContext,
  input: Input,
): Promise<Input> {
  if (!input.session) return input;
  const { sessionIdInHome } = await import('../../daemon/store/capture/session-ids.ts');
  return { ...input, session: sessionIdInHome(paths, input.session) };
}
