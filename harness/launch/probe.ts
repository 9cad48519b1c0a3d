import { Failure, messageOf } from "../errors.ts";
import { LIMITS } from "../plan/limits.ts";
import type { Redact } from "../plan/secrets.ts";
import type { Exchange } from "../plan/workloads.ts";
import type { HttpRequest } from "../tools/generator.ts";

export interface Answer {
  status: number;
  contentType: string;
  /** As sent, never decompressed: the bytes that the generator counts. */
  body: Buffer;
}

export async function ask(origin: string, request: HttpRequest, timeoutMs: number): Promise<Answer> {
  const { method, headers, body } = request;
  const signal = AbortSignal.timeout(Math.ceil(timeoutMs));
  try {
    const options = {
      method,
      headers,
      body,
      signal,
      redirect: "manual",
      keepalive: false,
      decompress: false,
      proxy: false,
    } as const;
    const response = await fetch(origin + request.path, options);
    const chunks: Uint8Array[] = [];
    let size = 0;
    for await (const chunk of response.body ?? []) {
      size += chunk.length;
      if (size > LIMITS.responseBytes)
        throw new Failure("wrong-answer", "A response is larger than the limit of 64MB.");
      chunks.push(chunk);
    }
    return {
      status: response.status,
      contentType: response.headers.get("content-type") ?? "",
      body: Buffer.concat(chunks),
    };
  } catch (error) {
    if (error instanceof Failure) throw error;
    if (signal.aborted)
      throw new Failure(
        "no-answer",
        `The server hangs: it took a request and did not answer in ${Math.round(timeoutMs / 1000)} s.`,
      );
    throw new Failure(
      "connection-errors",
      `The connection failed: ${(error as NodeJS.ErrnoException).code ?? messageOf(error)}.`,
    );
  }
}

export function jsonOf({ body }: Answer): unknown {
  try {
    return JSON.parse(body.toString());
  } catch {
    return undefined;
  }
}

export function isSuccess(status: number): boolean {
  return status >= 200 && status < 300;
}

export function excerpt({ body }: Answer, redact: Redact): string {
  return JSON.stringify(redact(body.toString("utf8", 0, 64 * 1024)).slice(0, 160));
}

/** The server answered, but not with the status that the request should get. */
export class StatusFailure extends Failure {
  constructor(
    readonly status: number,
    message: string,
  ) {
    super("bad-status", message);
  }
}

export function checkAnswer({ request, status, json }: Exchange, answer: Answer, redact: Redact): void {
  const what = redact(`${request.method} ${request.path}`);
  if (status ? answer.status !== status : !isSuccess(answer.status)) {
    throw new StatusFailure(
      answer.status,
      `${what} got status ${answer.status}, not ${status ?? "2xx"}: ${excerpt(answer, redact)}`,
    );
  }
  if (json !== undefined && !(answer.contentType.includes("json") && Bun.deepEquals(jsonOf(answer), json, true))) {
    const got = `${excerpt(answer, redact)} (${redact(answer.contentType) || "no content type"})`;
    throw new Failure("wrong-answer", `${what} answered ${got}, not the JSON ${JSON.stringify(json)}.`);
  }
}
