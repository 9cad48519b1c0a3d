import { connect } from "node:net";

/** An app that listens on `localhost` or `::1` may be reachable on only the second. */
const LOOPBACK_HOSTS = ["127.0.0.1", "::1"];

function accepts(host: string, port: number): Promise<boolean> {
  return new Promise((resolve) => {
    const socket = connect({ host, port, timeout: 1000 });
    const settle = (result: boolean) => (): void => {
      socket.destroy();
      resolve(result);
    };
    socket.on("connect", settle(true)).on("error", settle(false)).on("timeout", settle(false));
  });
}

/** The origin at which something listens on the port, if anything does. */
export async function listeningAt(port: number): Promise<string | null> {
  for (const host of LOOPBACK_HOSTS) {
    if (await accepts(host, port)) return `http://${host.includes(":") ? `[${host}]` : host}:${port}`;
  }
  return null;
}

export async function freePort(): Promise<number> {
  for (;;) {
    const listener = Bun.listen({ hostname: "127.0.0.1", port: 0, socket: { data() {} } });
    const { port } = listener;
    listener.stop(true);
    if (!(await listeningAt(port))) return port;
  }
}
