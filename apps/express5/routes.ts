import express, { type Express } from "express";

export function serve(app: Express): void {
  app.get("/json", (_request, response) => {
    response.json({ message: "Hello, World!" });
  });
  app.get("/users/:id", (request, response) => {
    response.json({ id: request.params.id, fields: request.query.fields ?? null });
  });
  app.post("/echo", express.json(), (request, response) => {
    response.json({ count: request.body.items.length });
  });
  app.listen(Number(process.env.PORT), "127.0.0.1");
}
