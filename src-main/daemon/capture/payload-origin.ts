export interface Origin {
  /** Empty when the payload names none. */
  sessionId: string;
  cwd?: string;
}

/** The session and folder that a hook's payload names, when it is too damaged to be understood. */
export function guessOrigin(payload: string): Origin {
  const sessionId = /"(?:session_?id|conversation_id)"\s*:\s*"([\w.-]{1,200})"/i.exec(payload)?.[1] ?? '';
  const cwd = /"(?:cwd|directory|workspace_roots)"\s*:[\s[]*"([^"]{1,4096})"/.exec(payload)?.[1];
  return { sessionId, cwd: cwd?.replace(/\\([\\/])/g, '$1') };
}
