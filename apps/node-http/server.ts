import { createServer, type IncomingMessage, type ServerResponse } from "node:http";

function send(response: ServerResponse, status: number, value: unknown): void {
  const body = JSON.stringify(value);
  response.writeHead(status, { "content-type": "application/json", "content-length": Buffer.byteLength(body) });
  response.end(body);
}

function echo(request: IncomingMessage, response: ServerResponse): void {
  const chunks: Buffer[] = [];
  request.on("data", (chunk: Buffer) => chunks.push(chunk));
  request.on("end", () => {
    try {
      send(response, 200, { count: JSON.parse(Buffer.concat(chunks).toString()).items.length });
    } catch {
      send(response, 400, { error: "Bad Request" });
    }
  });
}

function user(url: string, response: ServerResponse): void {
  const mark = url.indexOf("?");
  const id = url.slice("/users/".length, mark < 0 ? undefined : mark);
  const fields = mark < 0 ? null : new URLSearchParams(url.slice(mark)).get("fields");
  send(response, 200, { id: decodeURIComponent(id), fields });
}

createServer((request, response) => {
  const { method, url = "" } = request;
  if (method === "GET" && url === "/json") send(response, 200, { message: "Hello, World!" });
  else if (method === "GET" && url.startsWith("/users/")) user(url, response);
  else if (method === "POST" && url === "/echo") echo(request, response);
  else send(response, 404, { error: "Not Found" });
}).listen(Number(process.env.PORT), "127.0.0.1");
