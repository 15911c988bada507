import { HyphaError } from '../../../../src-shared/errors.ts';

/** The options that a program may be given, each list separated by spaces. Any other is refused. */
export interface Grammar {
  flags?: string;
  /** The options that take a value. The value is never a path. */
  valued?: string;
  /** Whether `-20` is a count. */
  counts?: true;
}

interface Arguments {
  /** One to an item and joined to their values, so that the program cannot read them in another way than we did. */
  options: string[];
  operands: string[];
  /** What came after `--`. */
  rest: string[];
}

export function parseArguments(program: string, args: string[], grammar: Grammar): Arguments {
  const flags = grammar.flags?.split(' ') ?? [];
  const valued = grammar.valued?.split(' ') ?? [];
  const waiting = [...args];
  const options: string[] = [];
  const operands: string[] = [];

  function refuse(option: string): never {
    const allowed = [...flags, ...valued].join(' ') || 'none';
    throw new HyphaError('forbidden', `${program} may not be given ${option}. Its allowed options: ${allowed}.`);
  }

  function valueFor(option: string, attached: string | undefined): string {
    const value = attached || waiting.shift();
    if (!value) throw new HyphaError('invalid_input', `${option} needs a value.`);
    return value;
  }

  function takeLong(arg: string): void {
    const [name = '', attached] = arg.split(/=(.*)/s);
    if (flags.includes(arg)) options.push(arg);
    else if (valued.includes(name)) options.push(`${name}=${valueFor(name, attached)}`);
    else refuse(arg);
  }

  function takeShort(letters: string): void {
    const option = `-${letters[0]}`;
    const others = letters.slice(1);
    if (valued.includes(option)) {
      options.push(option + valueFor(option, others));
      return;
    }
    if (!flags.includes(option)) refuse(option);
    options.push(option);
    if (others) takeShort(others);
  }

  for (let arg = waiting.shift(); arg !== undefined && arg !== '--'; arg = waiting.shift()) {
    if (!/^-./s.test(arg)) operands.push(arg);
    else if (grammar.counts && /^-\d+$/.test(arg)) options.push(`-n${arg.slice(1)}`);
    else if (arg.startsWith('--')) takeLong(arg);
    else takeShort(arg.slice(1));
  }
  return { options, operands, rest: waiting };
}

/** For a search: makes its first operand an `-e` option, unless there is one. What is left are paths. */
export function withPattern({ options, operands, rest }: Arguments): { options: string[]; paths: string[] } {
  const paths = [...operands, ...rest];
  if (options.some((option) => option.startsWith('-e'))) return { options, paths };
  const pattern = paths.shift();
  if (!pattern) throw new HyphaError('invalid_input', 'Give a pattern to search for.');
  return { options: [...options, '-e', pattern], paths };
}

export const orRoot = (paths: string[]): string[] => (paths.length > 0 ? paths : ['.']);
