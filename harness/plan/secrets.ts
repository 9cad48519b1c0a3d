export type Redact = (text: string) => string;

export const HIDDEN = "[hidden]";

const SECRET_NAME = /key|token|secret|pass|pwd.|auth|credential|cookie|session|private|dsn/i;
const PLAIN_NAME =
  /^(PATH|HOME|PWD|OLDPWD|TMPDIR|SHELL|USER|LOGNAME|LANG|TERM|_|PORT|HOST|NODE|NODE_ENV|NODE_OPTIONS|INIT_CWD|npm_(?!config__).*|GITHUB_WORKSPACE|RUNNER_.*|HARNESS_.*|content-type|accept.*|user-agent)$/;

/** A server may log just the token of `Bearer token`, one cookie, or the password of a URL. */
function pieces(value: string): string[] {
  const password = /:\/\/[^/:@]*:([^@]+)@/.exec(value)?.[1];
  return [...value.split(/[\s;,=]+/).filter((piece) => piece.length >= 8), ...(password ? [password] : [])];
}

/**
 * Hides the values of variables and headers in text that comes from a server. A short value is hidden only when its
 * name suggests a secret, since hiding every "1" or "true" would leave nothing to read.
 */
export function redactor(named: [name: string, value: string | undefined][]): Redact {
  const secrets = named
    .flatMap(([name, value = ""]) =>
      PLAIN_NAME.test(name) || value.length < (SECRET_NAME.test(name) ? 3 : 6) ? [] : [value, ...pieces(value)],
    )
    .flatMap((secret) => [secret, JSON.stringify(secret).slice(1, -1), encodeURIComponent(secret.toWellFormed())])
    .sort((a, b) => b.length - a.length);
  if (secrets.length === 0) return (text) => text;
  const pattern = new RegExp([...new Set(secrets)].map((secret) => RegExp.escape(secret)).join("|"), "g");
  return (text) => text.replace(pattern, HIDDEN);
}
