import { DatabaseSync } from "node:sqlite";

const db = new DatabaseSync(":memory:");
db.exec(`
  CREATE TABLE products (id INTEGER PRIMARY KEY, name TEXT, category INTEGER, cents INTEGER);
  CREATE INDEX by_category ON products (category, cents);
  WITH RECURSIVE ids (id) AS (SELECT 1 UNION ALL SELECT id + 1 FROM ids WHERE id < 5000)
  INSERT INTO products SELECT id, 'Product ' || id, id % 50, 199 + id * 37 % 9000 FROM ids;
`);

export const productById = db.prepare("SELECT * FROM products WHERE id = ?");
export const cheapestIn = db.prepare("SELECT id, name, cents FROM products WHERE category = ? ORDER BY cents LIMIT 5");
