import { randomUUID } from "node:crypto";
import express from "express";
import { z } from "zod";
import { cheapestIn, productById } from "./database.js";

const id = z.coerce.number().int().positive();
const order = z.object({
  email: z.email(),
  lines: z.array(z.object({ product: id, quantity: z.int().min(1).max(99) })).min(1),
});

const app = express();

app.get("/health", (_request, response) => response.sendStatus(204));

app.use((request, response, next) => {
  response.set("x-request-id", randomUUID());
  if (request.get("authorization") === `Bearer ${process.env.API_TOKEN}`) next();
  else response.status(401).json({ error: "Unauthorized" });
});

app.get("/products/:id", (request, response) => {
  const product = productById.get(id.parse(request.params.id));
  if (product) response.json({ ...product, related: cheapestIn.all(product.category) });
  else response.status(404).json({ error: "Not Found" });
});

app.post("/orders", express.json(), (request, response) => {
  const { lines } = order.parse(request.body);
  const cents = lines.reduce((sum, line) => sum + (productById.get(line.product)?.cents ?? 0) * line.quantity, 0);
  response.status(201).json({ id: randomUUID(), placedAt: new Date().toISOString(), cents });
});

app.use((error, _request, response, next) => {
  if (error instanceof z.ZodError) response.status(400).json({ error: z.prettifyError(error) });
  else next(error);
});

app.listen(process.env.PORT ?? 3000, "localhost");
