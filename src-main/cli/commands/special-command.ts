import type { Input, OperationName } from '../../../src-shared/operations/index.ts';
import type { CliContext } from '../context.ts';

export interface Invocation<Name extends OperationName> extends CliContext {
  input: Input<Name>;
  json: boolean;
  yes: boolean;
  /** Which of the command's own switches were given. */
  switches: Record<string, boolean | string | undefined>;
}

/** A command that does more than call its operation and print the result. */
export interface SpecialCommand<Name extends OperationName> {
  /** Input keys that the command fills in itself. */
  withheld?: readonly (keyof Input<Name> & string)[];
  /** Required input keys that the command fills in if they are left out. */
  optional?: readonly string[];
  /** The command asks before it acts, so it takes `--yes`. */
  asks?: true;
  /** Flags of its own, beyond its operation's input, each with its help. */
  switches?: Record<string, string>;
  /**
   * Returns what `--json` prints, and what is printed without it. A `failure` then fails the command.
   * Null when the command has written its own output.
   */
  run(invocation: Invocation<Name>): Promise<{ result: unknown; text: string; failure?: Error } | null>;
}

export type SpecialCommands = { [Name in OperationName]?: SpecialCommand<Name> };
